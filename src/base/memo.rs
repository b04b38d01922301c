//! Results that are worked out once.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// A table of results that several threads fill in. Two may compute the same entry, and the first one wins.
pub struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: Eq + std::hash::Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.lock().get(key).cloned()
    }

    pub fn insert(&self, key: K, value: V) {
        self.0.lock().insert(key, value);
    }

    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| {
            let value = compute();
            self.0.lock().entry(key).or_insert(value).clone()
        })
    }
}
