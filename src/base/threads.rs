//! The pools of threads that do the reading and parsing.

use std::sync::LazyLock;

const MAX_THREADS: usize = 8;

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS)));

const STACK_BYTES: usize = 32 << 20;

pub fn pool(count: usize) -> anyhow::Result<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
    // The panic has been printed, and background work is not worth the process.
    Ok(builder.panic_handler(drop).build()?)
}
