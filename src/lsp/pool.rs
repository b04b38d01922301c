//! Starts servers on first use, shares them between queries, restarts them with back-off, and evicts them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::client::ClientState;
use super::{Failure, Launch, Server};
use crate::base::config::Limits;
use crate::base::model::RunningServer;
use crate::base::os;
use crate::workspace::Snapshot;

/// Beyond this many, the idle servers that were used longest ago are ended.
const MAX_SERVERS: usize = 12;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A query sits out a pause up to this long, and otherwise does without the server.
const BEARABLE_PAUSE: Duration = Duration::from_millis(500);
const REVOKED: &str = "the trust that it ran with was taken back";

#[derive(Default)]
pub struct Pool {
    /// The one used last comes last.
    slots: Mutex<Vec<ServerSlot>>,
}

struct ServerSlot {
    launch: Launch,
    server: Option<Arc<Server>>,
    starts: u32,
    used: Instant,
    /// Deaths since a server last saw a query through.
    failures: u32,
    /// When the next start is due, and why the last server died.
    rest: Option<(Instant, String)>,
}

impl Pool {
    /// A server that is ready and knows `snapshot`.
    pub async fn server(&self, launch: &Launch, snapshot: &Arc<Snapshot>) -> Result<Arc<Server>, Failure> {
        loop {
            // A query that began before the trust was taken back must not start the server anew.
            if launch.is_revoked() {
                return Err(Failure::Resting(REVOKED.to_owned()));
            }
            match self.start(launch, snapshot) {
                Ok(server) => {
                    server.client.ready().await?;
                    if launch.spec.opens_when_ready {
                        server.client.settled().await?;
                    }
                    server.catch_up(snapshot).await?;
                    return Ok(server);
                }
                Err((due, _)) if due <= Instant::now() + BEARABLE_PAUSE => tokio::time::sleep_until(due.into()).await,
                Err((_, why)) => return Err(Failure::Resting(why)),
            }
        }
    }

    /// Starts the server ahead of need, if it is not running.
    pub fn warm_up(&self, launch: &Launch, snapshot: &Arc<Snapshot>) {
        self.start(launch, snapshot).ok();
    }

    /// Ends the servers that have been idle for too long or whose project is gone, and then those used longest ago
    /// until the rest fit the budget. The last one stays even so, since the next question would only start it again.
    ///
    /// One whose trust has been taken back ends even while it is busy.
    pub fn evict(&self, limits: &Limits) {
        let servers: Vec<_> = self.slots.lock().iter().filter_map(|slot| slot.server.clone()).collect();
        for server in servers.into_iter().filter(|server| server.launch.is_revoked()) {
            server.client.stop(REVOKED);
            self.slots.lock().retain(|slot| !slot.launch.is_same_server(&server.launch));
        }
        let memory = self.memory();
        let size = |slot: &ServerSlot| slot.pid().and_then(|it| memory.get(&it)).copied().unwrap_or(0);
        let mut slots = self.slots.lock();
        slots.iter_mut().filter(|slot| slot.is_busy()).for_each(|slot| slot.used = Instant::now());
        slots.retain(|slot| slot.is_busy() || (slot.used.elapsed() <= limits.server_idle && slot.launch.root.exists()));
        while slots.iter().map(size).sum::<u64>() > limits.server_memory {
            let Some(oldest) = slots[..slots.len() - 1].iter().position(|slot| !slot.is_busy()) else { break };
            slots.remove(oldest);
        }
    }

    fn memory(&self) -> BTreeMap<u32, u64> {
        let pids: Vec<_> = self.slots.lock().iter().filter_map(ServerSlot::pid).collect();
        os::memory_of_groups(&pids)
    }

    pub fn running(&self) -> Vec<RunningServer> {
        let memory = self.memory();
        let measured =
            |it: RunningServer| RunningServer { memory_bytes: it.pid.and_then(|pid| memory.get(&pid).copied()), ..it };
        self.describe(|_| true).into_iter().map(measured).collect()
    }

    pub fn running_in(&self, snapshot: &Snapshot) -> Vec<RunningServer> {
        self.describe(|launch| snapshot.holds_path(&launch.root))
    }

    fn describe(&self, is_wanted: impl Fn(&Launch) -> bool) -> Vec<RunningServer> {
        let describe = |slot: &ServerSlot| RunningServer {
            name: slot.launch.name.clone(),
            root: slot.launch.root.display().to_string(),
            state: match slot.server.as_ref().map(|server| server.client.state()) {
                Some(ClientState::Starting) => "starting".to_owned(),
                Some(ClientState::Ready) if slot.server.as_ref().is_some_and(|it| !it.client.is_settled()) => {
                    "loading".to_owned()
                }
                Some(ClientState::Ready) => "ready".to_owned(),
                Some(ClientState::Stopping(why) | ClientState::Dead(why)) => format!("failed: {why}"),
                None => format!("failed: {}", slot.rest.as_ref().map_or("", |(_, why)| why)),
            },
            pid: slot.pid(),
            memory_bytes: None,
            restarts: slot.starts.saturating_sub(1),
        };
        let mut running: Vec<_> =
            self.slots.lock().iter().filter(|slot| is_wanted(&slot.launch)).map(describe).collect();
        running.sort_by(|a, b| (&a.root, &a.name).cmp(&(&b.root, &b.name)));
        running
    }

    /// Ends every server, and waits until they are gone.
    pub async fn shut_down(&self) {
        let servers: Vec<_> = self.slots.lock().drain(..).filter_map(|slot| slot.server).collect();
        futures::future::join_all(servers.iter().map(|server| server.condemn("symnav is exiting"))).await;
    }

    fn start(&self, launch: &Launch, snapshot: &Arc<Snapshot>) -> Result<Arc<Server>, (Instant, String)> {
        let mut slots = self.slots.lock();
        let mut slot = match slots.iter().position(|slot| slot.launch.is_same_server(launch)) {
            Some(index) => slots.remove(index),
            None => ServerSlot {
                launch: launch.clone(),
                server: None,
                starts: 0,
                used: Instant::now(),
                failures: 0,
                rest: None,
            },
        };
        slot.used = Instant::now();
        let server = slot.server(snapshot);
        // A server whose settings have changed since is of no more use.
        let is_replaced = |other: &Launch| {
            (&other.name, &other.root, &other.toolchain) == (&launch.name, &launch.root, &launch.toolchain)
        };
        slots.retain(|other| other.is_busy() || !is_replaced(&other.launch));
        while let Some(idle) = slots.iter().position(|slot| !slot.is_busy()).filter(|_| slots.len() >= MAX_SERVERS) {
            slots.remove(idle);
        }
        slots.push(slot);
        server
    }
}

impl ServerSlot {
    fn pid(&self) -> Option<u32> {
        self.server.as_ref()?.client.pid
    }

    fn is_busy(&self) -> bool {
        self.server.as_ref().is_some_and(|server| Arc::strong_count(server) > 1)
    }

    fn server(&mut self, snapshot: &Arc<Snapshot>) -> Result<Arc<Server>, (Instant, String)> {
        if let Some(server) = self.server.take() {
            if server.is_proven() {
                self.failures = 0;
            }
            match server.client.state() {
                ClientState::Stopping(why) | ClientState::Dead(why) => self.back_off(why),
                _ if server.can_catch_up(snapshot) => return Ok(Arc::clone(self.server.insert(server))),
                _ => {}
            }
        }
        loop {
            if let Some(rest) = self.rest.clone().filter(|(due, _)| Instant::now() < *due) {
                return Err(rest);
            }
            self.starts = self.starts.saturating_add(1);
            match Server::start(&self.launch, snapshot) {
                Ok(server) => return Ok(Arc::clone(self.server.insert(Arc::new(server)))),
                Err(failure) => self.back_off(failure.to_string()),
            }
        }
    }

    fn back_off(&mut self, why: String) {
        let pause = FIRST_PAUSE.saturating_mul(3u32.saturating_pow(self.failures)).min(LONGEST_PAUSE);
        self.failures = self.failures.saturating_add(1);
        self.rest = Some((Instant::now() + pause, why));
    }
}
