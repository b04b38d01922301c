//! Process groups, signals, and what the system says of memory.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

/// Starts a shell that leads the process group of `command`, and kills it once its standard input closes.
/// The kernel closes that pipe however we die, which no signal handler could promise.
pub fn watchdog(command: &mut Command) -> io::Result<Child> {
    let watchdog = Command::new("/bin/sh")
        .args(["-c", "read _; kill -s KILL 0", "symnav-watchdog"])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    let group = watchdog.id().ok_or_else(|| io::Error::other("the watchdog exited at once"))?;
    command.process_group(group.cast_signed());
    Ok(watchdog)
}

/// Keeps a signal to our own process group from reaching `command`.
pub fn detach(command: &mut std::process::Command) {
    command.process_group(0);
}

/// Completes when the process is asked to end.
pub async fn terminated() {
    let (Ok(mut term), Ok(mut interrupt)) = (signal(SignalKind::terminate()), signal(SignalKind::interrupt())) else {
        return std::future::pending().await;
    };
    tokio::select! {
        _ = term.recv() => {}
        _ = interrupt.recv() => {}
    }
}

/// Resident bytes, where the system has `/proc` to tell.
pub fn own_memory() -> Option<u64> {
    resident("self")
}

/// The resident bytes of the process group that each of `pids` is in.
pub fn memory_of_groups(pids: &[u32]) -> BTreeMap<u32, u64> {
    let group = |pid: &str| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(')')?.1.split_whitespace().nth(2)?.parse::<u32>().ok()
    };
    let wanted: BTreeMap<_, _> = pids.iter().filter_map(|pid| Some((group(&pid.to_string())?, *pid))).collect();
    let all = std::fs::read_dir("/proc").into_iter().filter(|_| !wanted.is_empty()).flatten().flatten();
    let mut totals = BTreeMap::new();
    for pid in all.filter_map(|it| it.file_name().into_string().ok()).filter(|it| it.parse::<u32>().is_ok()) {
        if let Some(child) = group(&pid).and_then(|it| wanted.get(&it)) {
            *totals.entry(*child).or_default() += resident(&pid).unwrap_or(0);
        }
    }
    totals
}

fn resident(pid: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}
