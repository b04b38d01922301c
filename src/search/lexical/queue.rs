//! Bounds the text that waits to be indexed. tantivy bounds only the number of files, which can be huge.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tantivy::{Document, TantivyDocument};

const MAX_BYTES: usize = 16 << 20;
/// A writer that has failed gives no room back, and tells of it only when it is given more.
const MAX_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Queue {
    bytes: Mutex<usize>,
    shrunk: Condvar,
}

/// A document that gives its room back once it has been indexed.
pub(super) struct Queued {
    document: TantivyDocument,
    room: Option<(Arc<Queue>, usize)>,
}

impl Queue {
    /// Waits until there is room for a file's documents, which hold so many `bytes`.
    pub fn admit(self: &Arc<Queue>, documents: Vec<TantivyDocument>, bytes: usize) -> Vec<Queued> {
        let mut queued: Vec<_> = documents.into_iter().map(|document| Queued { document, room: None }).collect();
        if let Some(last) = queued.last_mut() {
            let mut waiting = self.bytes.lock();
            self.shrunk.wait_while_for(&mut waiting, |it| *it > MAX_BYTES, MAX_WAIT);
            *waiting += bytes;
            last.room = Some((Arc::clone(self), bytes));
        }
        queued
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        if let Some((queue, bytes)) = &self.room {
            *queue.bytes.lock() -= bytes;
            queue.shrunk.notify_all();
        }
    }
}

impl Document for Queued {
    type Value<'a> = <TantivyDocument as Document>::Value<'a>;
    type FieldsValuesIter<'a> = <TantivyDocument as Document>::FieldsValuesIter<'a>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.document.iter_fields_and_values()
    }
}
