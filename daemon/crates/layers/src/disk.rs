//! Reading a file that someone else may be writing.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hoi4d_syntax::Bytes;
use serde::{Deserialize, Serialize};

/// What the file system says of a file. While it stays the same, so does the content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// Nanoseconds since 1970.
    pub modified: u64,
    /// On Unix, the inode and its change time, which show a write that kept the other two.
    identity: u64,
    /// Taken so soon after a write that a second write could have left all of it unchanged.
    racy: bool,
}

impl Stamp {
    pub fn of(metadata: &Metadata, now: SystemTime) -> Stamp {
        let since_epoch = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default();
        let modified = metadata.modified().map(since_epoch).unwrap_or_default();
        // Whole seconds mean a file system that keeps no better, and FAT keeps even ones only.
        let tick = Duration::from_millis(if modified.subsec_nanos() == 0 { 2_000 } else { 50 });
        Stamp {
            size: metadata.len(),
            modified: modified.as_nanos() as u64,
            identity: identity(metadata),
            racy: since_epoch(now).abs_diff(modified) <= tick,
        }
    }

    /// For content that is not a file of its own on disk.
    pub fn of_size(size: u64) -> Stamp {
        Stamp { size, ..Stamp::default() }
    }

    /// Whether a file that had this stamp, and now has `later`, is sure to be unchanged.
    pub fn vouches_for(self, later: Stamp) -> bool {
        !self.racy && self.matches(later)
    }

    pub fn matches(self, other: Stamp) -> bool {
        Stamp { racy: other.racy, ..self } == other
    }
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> u64 {
    use std::os::unix::fs::MetadataExt;
    let changed = metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec());
    changed as u64 ^ metadata.ino().rotate_left(32)
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> u64 {
    0
}

#[derive(Debug)]
pub enum ReadError {
    /// The file is not what the caller knew, or kept changing while it was read.
    Changed,
    TooLarge {
        size: u64,
        limit: u64,
    },
    Io(io::Error),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> ReadError {
        ReadError::Io(error)
    }
}

const READ_ATTEMPTS: u32 = 4;

/// The whole file as it was at one moment, and its stamp then.
pub fn read_file(path: &Path, limit: u64) -> Result<(Bytes, Stamp), ReadError> {
    for attempt in 0..READ_ATTEMPTS {
        std::thread::sleep(Duration::from_millis(2) * attempt);
        let file = File::open(path)?;
        let before = Stamp::of(&file.metadata()?, SystemTime::now());
        if before.size > limit {
            return Err(ReadError::TooLarge { size: before.size, limit });
        }
        let mut bytes = Vec::with_capacity(before.size as usize);
        (&file).take(before.size).read_to_end(&mut bytes)?;
        let after = Stamp::of(&file.metadata()?, SystemTime::now());
        if before.matches(after) && bytes.len() as u64 == before.size {
            return Ok((bytes.into(), before));
        }
    }
    Err(ReadError::Changed)
}

/// Part of a file that still has the stamp `known`.
pub fn read_range(path: &Path, known: Stamp, range: Range<usize>) -> Result<Bytes, ReadError> {
    let mut file = File::open(path)?;
    let mut bytes = vec![0; range.len()];
    file.seek(SeekFrom::Start(range.start as u64))?;
    let read = file.read_exact(&mut bytes);
    if !known.matches(Stamp::of(&file.metadata()?, SystemTime::now())) {
        return Err(ReadError::Changed);
    }
    read?;
    Ok(bytes.into())
}

/// The game's `error.log`. The game may be adding to it, so a read takes what was there at opening.
pub struct GameLog {
    file: File,
    pub stamp: Stamp,
}

impl GameLog {
    /// Within the game's user folder.
    pub const PATH: &str = "logs/error.log";

    const MAX_BYTES: u64 = 1 << 30;

    pub fn open(user_root: &Path) -> Result<GameLog, ReadError> {
        let path = user_root.join(GameLog::PATH);
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::from(io::ErrorKind::NotFound).into());
        }
        Ok(GameLog { file: File::open(path)?, stamp: Stamp::of(&metadata, SystemTime::now()) })
    }

    pub fn read(&self) -> Result<Vec<u8>, ReadError> {
        let (size, limit) = (self.stamp.size, GameLog::MAX_BYTES);
        if size > limit {
            return Err(ReadError::TooLarge { size, limit });
        }
        let mut bytes = Vec::with_capacity(size as usize);
        (&self.file).take(size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
