//! Makes runs take turns, from before the node is read until after it is written.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Root;
use crate::node::FileError;
use crate::node::paths::RECORD_FOLDER;

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A lock on the record's folder. A refused request must not create that, so until it exists the lock
/// is on the nearest folder above it.
pub struct Lock {
    /// Where the record's folder really is.
    pub folder: PathBuf,
    pub locked: PathBuf,
    held: Vec<File>,
}

impl Lock {
    pub fn acquire(root: &Root) -> Result<Self, FileError> {
        let acquire = || {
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
                        return Err(io::Error::other("another kubejoin has held it for two minutes"));
                    }
                    _ => std::thread::sleep(Duration::from_millis(10)),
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
