//! The daemon itself: it answers calls until it is stopped, is idle for long, or loses its home.

use std::fs::{self, File};
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::address::Address;
use super::{Inbound, Outbound, answer};
use crate::base::config::Config;
use crate::base::model::{DaemonStatus, Environment, ErrorKind, Result};
use crate::base::os::{self, Inode, Listener, Stream};
use crate::engine::Engine;

const TICK: Duration = Duration::from_millis(500);
/// How long a stop waits for the calls in flight. Their clients ask the next daemon again.
const GRACE: Duration = Duration::from_secs(2);

struct Daemon {
    engine: Arc<Engine>,
    address: Address,
    started: Instant,
    last_call: Mutex<Instant>,
    calls: AtomicU64,
    stopping: CancellationToken,
}

/// `build` is that of the client. An upgrade may have put another build at its path.
pub async fn run(engine: Arc<Engine>, env: &Environment, build: Option<&str>) -> Result<()> {
    if build.is_some_and(|it| it != super::BUILD) {
        return Err(ErrorKind::Refused.because("the client is of another build of symnav"));
    }
    let mut config = Config::load(None, env)?;
    let address = Address::of(&config.home).context("cannot make a socket")?;
    let Some(lock) = take_lock(&address).await.context("cannot lock the daemon's file")? else { return Ok(()) };
    fs::remove_file(&address.socket).ok();
    let listener =
        Listener::bind(&address.socket).with_context(|| format!("cannot listen at {}", address.socket.display()))?;
    let daemon = Arc::new(Daemon {
        engine,
        address,
        started: Instant::now(),
        last_call: Mutex::new(Instant::now()),
        calls: AtomicU64::new(0),
        stopping: CancellationToken::new(),
    });
    let (mut connections, mut ticks) = (JoinSet::new(), tokio::time::interval(TICK));
    let mut terminated = std::pin::pin!(os::terminated());
    // Measuring the servers looks at every process, which no connection should have to wait for.
    let (engine, own) = (Arc::clone(&daemon.engine), env.clone());
    let upkeep = tokio::spawn(async move { engine.keep_tidy(own).await });
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => drop(connections.spawn(Arc::clone(&daemon).attend(stream))),
                // Descriptors have run out, and some will come back.
                Err(_) => tokio::time::sleep(TICK / 10).await,
            },
            Some(_) = connections.join_next() => {}
            _ = ticks.tick() => {
                config = Config::load(None, env).unwrap_or(config);
                let is_idle = connections.is_empty() && daemon.last_call.lock().elapsed() > config.limits.daemon_idle;
                if is_idle || !daemon.is_reachable(&lock) {
                    break;
                }
            }
            () = daemon.stopping.cancelled() => break,
            () = &mut terminated => break,
        }
    }
    if daemon.is_reachable(&lock) {
        fs::remove_file(&daemon.address.socket).ok();
    }
    drop(listener);
    upkeep.abort();
    tokio::time::timeout(GRACE, connections.join_all()).await.ok();
    daemon.engine.shut_down().await;
    // The lock goes with the process, so that whoever waits for it waits for that.
    std::mem::forget(lock);
    Ok(())
}

/// Nothing, if another daemon has it. A client only holds it for an instant, to see whether it is free.
async fn take_lock(address: &Address) -> std::io::Result<Option<File>> {
    let mut lock = File::options().create(true).truncate(false).write(true).open(&address.lock)?;
    for _ in 0..20 {
        if lock.try_lock().is_ok() {
            lock.set_len(0)?;
            return writeln!(lock, "{}", std::process::id()).map(|()| Some(lock));
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok(None)
}

impl Daemon {
    /// It is not once its home or its socket has been deleted.
    fn is_reachable(&self, lock: &File) -> bool {
        let inode = |found: std::io::Result<fs::Metadata>| found.ok().map(|it| Inode::of(&it).number);
        self.address.socket.exists() && inode(fs::metadata(&self.address.lock)) == inode(lock.metadata())
    }

    async fn attend(self: Arc<Daemon>, stream: Stream) {
        let (input, mut output) = stream.into_split();
        let (mut input, mut line) = (BufReader::new(input), Vec::new());
        input.read_until(b'\n', &mut line).await.ok();
        let mut send = async |message: &Outbound| {
            let line = serde_json::to_string(message).expect("replies are plain data") + "\n";
            output.write_all(line.as_bytes()).await.is_ok()
        };
        let call = match serde_json::from_slice(&line) {
            Ok(Inbound::Call(call)) => *call,
            Ok(control) => {
                send(&Outbound::Status(self.status())).await;
                if matches!(control, Inbound::Stop) {
                    self.stopping.cancel();
                }
                return;
            }
            Err(_) => return,
        };
        // Until it has this, a client may safely send even an apply again.
        if !send(&Outbound::Progress(String::new(), None)).await {
            return;
        }
        self.calls.fetch_add(1, Ordering::Relaxed);
        let _done = scopeguard::guard((), |()| *self.last_call.lock() = Instant::now());
        let (report, mut reports) = mpsc::unbounded_channel();
        let progress =
            Box::new(move |doing: &str, share| drop(report.send(Outbound::Progress(doing.to_owned(), share))));
        let mut reply =
            std::pin::pin!(std::panic::AssertUnwindSafe(answer(&self.engine, call, progress)).catch_unwind());
        loop {
            tokio::select! {
                biased;
                _ = input.read_u8() => return,
                Some(progress) = reports.recv() => drop(send(&progress).await),
                reply = &mut reply => {
                    let panicked = |_| Err(ErrorKind::Failure.because("this is a bug in symnav: the call panicked"));
                    send(&Outbound::Reply(reply.unwrap_or_else(panicked))).await;
                    return;
                }
            }
        }
    }

    fn status(&self) -> DaemonStatus {
        let (workspaces, servers) = self.engine.holdings();
        DaemonStatus {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            socket: self.address.socket.display().to_string(),
            uptime_seconds: self.started.elapsed().as_secs(),
            calls: self.calls.load(Ordering::Relaxed),
            memory_bytes: os::own_memory(),
            workspaces,
            servers,
        }
    }
}
