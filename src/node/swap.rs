//! Where a machine's swap comes from, and so what brings it back at boot.

use crate::files::{FileError, FileKind, Files, paths};
use crate::finding::Source;
use crate::systemd::conf_files::{conf_lines, first_of, lines_of};
use crate::types::shell_line;

/// For each thing that turns swap on at boot, the words that say how to stop it.
pub fn at_boot(files: &dyn Files) -> Result<Vec<String>, FileError> {
    let mut found = Vec::new();
    let is_masked = |unit: &str| {
        Ok::<_, FileError>(files.kind(&format!("/etc/systemd/system/{unit}"))? == Some(FileKind::Masked))
    };
    if is_masked("swap.target")? {
        return Ok(found);
    }
    let options = files.lossy_text("/proc/cmdline").known()?.unwrap_or_default();
    let is_off = |name: &str| {
        let value =
            options.split_whitespace().rev().find_map(|option| option.strip_prefix(name)?.strip_prefix('='));
        matches!(value, Some("0" | "no" | "false" | "off"))
    };
    for (line, number) in files.lossy_text("/etc/fstab").known()?.unwrap_or_default().lines().zip(1..) {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let is_manual =
            fields.get(3).is_some_and(|options| options.split(',').any(|option| option == "noauto"));
        if fields.get(2) == Some(&"swap")
            && !fields[0].starts_with('#')
            && !is_manual
            && !is_off("systemd.swap")
            && !is_masked(&unit_of(fields[0]))?
        {
            // Without any swap line, systemd looks for a swap partition by itself.
            found.push(format!("add the option noauto to {}", Source::new("/etc/fstab", number)));
        }
    }
    for path in files
        .glob("/etc/systemd/system/*.wants/*.swap")?
        .into_iter()
        .chain(files.glob("/etc/systemd/system/*.requires/*.swap")?)
    {
        let unit = paths::file_name(&path);
        found.extend(
            (!is_masked(unit)?).then(|| format!("run `{}`", shell_line(["systemctl", "disable", unit]))),
        );
    }
    let main = first_of(files, "systemd/zram-generator.conf")?
        .map_or(Ok(Vec::new()), |path| lines_of(files, &path))?;
    let zram: Vec<_> = main.into_iter().chain(conf_lines(files, "systemd/zram-generator.conf.d")?).collect();
    let is_file_system = zram.iter().any(|line| line.key == "mount-point");
    if let Some(device) = zram.iter().find(|line| line.key.starts_with("[zram")).filter(|_| !is_file_system)
        && !is_off("systemd.zram")
        && !is_masked(&format!("dev-{}.swap", device.key.trim_matches(['[', ']'])))?
    {
        let (file, own) = (&device.source.file, "/etc/systemd/zram-generator.conf");
        let remedy = if file.ends_with("/zram-generator.conf") {
            format!("making {own} an empty file")
        } else {
            "removing that".to_owned()
        };
        found.push(format!("end the zram swap of {file} by {remedy}"));
    }
    Ok(found)
}

/// The unit that systemd makes of an fstab line with this device or file.
fn unit_of(device: &str) -> String {
    let path = match device.split_once('=') {
        Some((tag, name)) => format!("dev/disk/by-{}/{}", tag.to_lowercase(), name.trim_matches('"')),
        None => device.trim_start_matches('/').to_owned(),
    };
    let escaped = |byte: u8| match byte {
        b'/' => "-".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b":_.".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    path.bytes().map(escaped).collect::<String>() + ".swap"
}

/// The devices and files in use now.
pub fn in_use(files: &dyn Files) -> Result<Vec<String>, FileError> {
    let table = files.lossy_text("/proc/swaps").known()?.unwrap_or_default();
    Ok(table.lines().skip(1).filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect())
}
