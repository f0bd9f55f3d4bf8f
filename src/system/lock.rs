//! Makes runs take turns, from before the node is read until after it is written.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Root;
use crate::files::FileError;
use crate::files::paths::RECORD_FOLDER;

/// Longer than a join, a restart and a rollback take with their default time limits.
const TIME_LIMIT: Duration = Duration::from_secs(20 * 60);
/// A shorter wait is not worth a word.
const QUIET_TIME: Duration = Duration::from_secs(1);

/// A lock on the record's folder. A refused request must not create that, so until it exists the lock
/// is on the nearest folder above it.
pub struct FolderLock {
    /// Where the record's folder really is.
    pub folder: PathBuf,
    pub locked: PathBuf,
    held: Vec<File>,
}

impl FolderLock {
    /// `waiting` is told once what the run is waiting for.
    pub fn acquire(root: &Root, waiting: impl FnOnce(&str)) -> Result<Self, FileError> {
        let mut waiting = Some(waiting);
        let mut acquire = || {
            let (folder, began) = (root.resolve(RECORD_FOLDER)?, Instant::now());
            let nearest = || folder.ancestors().find(|path| path.exists()).unwrap_or(&folder).to_owned();
            loop {
                let locked = nearest();
                let file = File::open(&locked)?;
                match file.try_lock() {
                    // The last holder may have made the folder meanwhile.
                    Ok(()) if nearest() == locked => return Ok(Self { folder, locked, held: vec![file] }),
                    Err(TryLockError::Error(error)) => return Err(error),
                    _ if began.elapsed() > TIME_LIMIT => {
                        return Err(io::Error::other(format!(
                            "{} has held it for 20 minutes",
                            holder(&file)
                        )));
                    }
                    _ => {
                        if let Some(waiting) = waiting.take_if(|_| began.elapsed() > QUIET_TIME) {
                            waiting(&format!("{}, which holds the lock on {RECORD_FOLDER}", holder(&file)));
                        }
                        std::thread::sleep(Duration::from_millis(10));
                    }
                }
            }
        };
        acquire().map_err(FileError::to("lock", RECORD_FOLDER))
    }

    /// Also holds `new`, which is about to be renamed to the record's folder.
    pub fn extend_to(&mut self, new: &Path) -> io::Result<()> {
        let file = File::open(new)?;
        file.lock()?;
        self.held.push(file);
        self.locked.clone_from(&self.folder);
        Ok(())
    }
}

/// The process with a lock on `file`, as far as /proc tells.
fn holder(file: &File) -> String {
    let process = || {
        let locked = file.metadata().ok()?;
        let inode = format!(":{}", locked.ino());
        let locks = fs::read_to_string("/proc/locks").ok()?;
        // 1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF
        let id = locks.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "FLOCK", _, _, id, file, ..] if file.ends_with(&inode) && has_open(id, &locked) => Some(id),
            _ => None,
        })?;
        // Its further arguments could hold anything.
        let line = fs::read_to_string(format!("/proc/{id}/cmdline")).ok()?;
        let command =
            line.split('\0').nth(1).filter(|word| word.chars().all(|letter| letter.is_ascii_lowercase()));
        Some(format!(" ({}process {id})", command.map(|command| format!("{command}, ")).unwrap_or_default()))
    };
    format!("another run{}", process().unwrap_or_default())
}

/// A file on another disk can have the same inode, and /proc/locks gives an overlay's device another number.
fn has_open(process: &str, file: &fs::Metadata) -> bool {
    let open = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    open.filter_map(|entry| entry.path().metadata().ok())
        .any(|found| found.dev() == file.dev() && found.ino() == file.ino())
}
