//! An upload that comes in parts. They wait in the store, since each may reach another server.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::path::Path;

use object_store::ObjectStoreExt;
use object_store::path::Path as Key;

use super::Store;
use crate::base::model::{ErrorKind, Result};

const MAX_PARTS: u32 = 10_000;
/// The numbers of uploads. They are exact as JSON numbers too.
pub(super) const UPLOADS: Range<u64> = 1 << 51..1 << 52;

impl Store {
    /// Returns the upload's number.
    pub async fn begin_upload(&self, parts: u32) -> Result<u64> {
        if !(1..=MAX_PARTS).contains(&parts) {
            return Err(ErrorKind::Usage.because(format!("`numParts` must be from 1 to {MAX_PARTS}")));
        }
        let upload = UPLOADS.start + RandomState::new().hash_one(std::time::SystemTime::now()) % UPLOADS.start;
        self.objects.put(&key(upload, "parts"), parts.to_string().into()).await.map_err(|why| self.failed(&why))?;
        Ok(upload)
    }

    pub async fn add_part(&self, upload: u64, index: u32, file: &Path) -> Result<()> {
        match self.parts(upload).await? {
            parts if index < parts => self.write(&key(upload, &index.to_string()), file).await,
            parts => Err(ErrorKind::Usage.because(format!("`index` must be below {parts}, the number of parts"))),
        }
    }

    /// Joins the parts in `file`. Says whether it had to, which it does not once the upload is finished.
    pub async fn join_parts(&self, upload: u64, file: &Path, mut limit: u64) -> Result<bool> {
        if self.read_small(&key(upload, "done")).await?.is_some() {
            return Ok(false);
        }
        let mut file = super::create(file).await?;
        for index in 0..self.parts(upload).await? {
            let part = self.read(&key(upload, &index.to_string())).await.map_err(|why| match why.kind {
                ErrorKind::NotFound => {
                    ErrorKind::Usage.because(format!("part {index} of the upload has not been sent"))
                }
                _ => why,
            });
            limit -= super::save(part?, &mut file, limit).await?;
        }
        Ok(true)
    }

    /// Deletes the parts. After a success, a mark stays for a client that did not hear of it and asks again.
    pub async fn end_upload(&self, upload: u64, succeeded: bool) -> Result<()> {
        let parts = self.list(&format!("uploads/{upload}")).await?;
        if succeeded {
            self.objects.put(&key(upload, "done"), "".into()).await.map_err(|why| self.failed(&why))?;
        }
        for part in parts.iter().filter(|it| it.location.filename() != Some("done")) {
            self.objects.delete(&part.location).await.ok();
        }
        Ok(())
    }

    async fn parts(&self, upload: u64) -> Result<u32> {
        let count =
            self.read_small(&key(upload, "parts")).await?.and_then(|it| std::str::from_utf8(&it).ok()?.parse().ok());
        count.ok_or_else(|| {
            ErrorKind::NotFound.because(format!("there is no upload {upload}; it may have expired, so start again"))
        })
    }
}

fn key(upload: u64, name: &str) -> Key {
    Key::from_iter(["uploads", &upload.to_string(), name])
}
