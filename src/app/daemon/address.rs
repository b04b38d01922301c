//! Where the daemon of one home and one build of symnav listens.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::BUILD;
use crate::base::config::Home;
use crate::base::os::{make_private, own_user};
use crate::base::text::stable_hash;

/// The shortest limit that a Unix has on the path of a socket.
const MAX_SOCKET_BYTES: usize = 100;

pub(super) struct Address {
    pub socket: PathBuf,
    /// The daemon holds this locked for as long as it lives.
    pub lock: PathBuf,
    pub log: PathBuf,
}

impl Address {
    /// Only the user can enter the socket's folder, which is all the authentication that there is.
    pub fn of(home: &Home) -> io::Result<Address> {
        if home.data().is_relative() {
            return Err(io::Error::other("the data folder is relative, so a daemon would look elsewhere"));
        }
        // Two builds of one version need not speak alike.
        let (folder, name) = (home.data().join("run"), format!("{}-{}", env!("CARGO_PKG_VERSION"), &BUILD[..8]));
        fs::create_dir_all(home.data())?;
        let user = own_user()?;
        make_private(&folder, user)?;
        let mut socket = folder.join(format!("{name}.sock"));
        if socket.as_os_str().len() > MAX_SOCKET_BYTES {
            let short = Path::new("/tmp").join(format!("symnav-{user}"));
            make_private(&short, user)?;
            let home = stable_hash(dunce::canonicalize(&folder)?.as_os_str().as_encoded_bytes());
            socket = short.join(format!("{home:016x}-{name}.sock"));
        }
        Ok(Address { socket, lock: folder.join(format!("{name}.lock")), log: folder.join(format!("{name}.log")) })
    }

    /// Whether a daemon lives, though it may not be listening yet or any more.
    pub fn is_taken(&self) -> bool {
        // The lock is shared so that two who look at once do not take each other for the daemon.
        fs::File::open(&self.lock).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    /// The process that took the lock last.
    pub fn owner(&self) -> Option<u32> {
        fs::read_to_string(&self.lock).ok()?.trim().parse().ok()
    }
}
