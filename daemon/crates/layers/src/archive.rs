//! A DLC's zip file. Nothing is ever unpacked to disk.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use hoi4d_syntax::Bytes;
use zip::ZipArchive;

use crate::{Coverage, GamePath, ReadError};

pub struct Archive(ZipArchive<BufReader<File>>);

/// One file in an archive.
pub struct Member {
    pub path: GamePath,
    pub size: u64,
    index: usize,
}

impl Archive {
    pub fn open(file: &Path) -> io::Result<Archive> {
        Ok(Archive(ZipArchive::new(BufReader::new(File::open(file)?))?))
    }

    /// The files in folders that the game reads.
    pub fn members(&mut self) -> Vec<Member> {
        let count = self.0.len();
        let member = |index| {
            let entry = self.0.by_index_raw(index).ok().filter(|entry| entry.is_file())?;
            let path = GamePath::parse(&String::from_utf8_lossy(entry.name_raw())).ok()?;
            let is_read = !path.folder().is_empty() && Coverage::Content.lists(path.folder());
            is_read.then_some(Member { path, size: entry.size(), index })
        };
        (0..count).filter_map(member).collect()
    }

    /// Never more than the size that the archive states, whatever the data would inflate to.
    pub fn read(&mut self, member: &Member, limit: u64) -> Result<Bytes, ReadError> {
        if member.size > limit {
            return Err(ReadError::TooLarge { size: member.size, limit });
        }
        let mut content = Vec::new();
        self.0
            .by_index(member.index)
            .map_err(io::Error::from)?
            .take(member.size)
            .read_to_end(&mut content)?;
        Ok(content.into())
    }

    pub fn read_path(file: &Path, path: &GamePath, limit: u64) -> Result<Bytes, ReadError> {
        let mut archive = Archive::open(file)?;
        let member = archive.members().into_iter().rfind(|member| member.path == *path);
        archive.read(&member.ok_or(ReadError::Changed)?, limit)
    }
}
