//! The team's server: MCP over HTTP, uploads, the list of repos, metrics, and one page.

mod access;
mod api;
mod failure;
mod incoming;
mod metrics;
mod page;
mod upload;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::routing::{delete, get, post};
use axum::{Router, middleware};

use super::daemon::Backend;
use super::mcp::{self, Defaults};
use crate::base::budget::Budget;
use crate::base::model::{Answer, Question, Request, Result, Status};
use crate::base::os;
use crate::team::TeamHub;
use access::{Access, Right};
use metrics::Metrics;

/// How often abandoned uploads are looked for.
const TIDY_EVERY: Duration = Duration::from_mins(10);
/// How long a shutdown waits for the requests in flight.
const GRACE: Duration = Duration::from_secs(10);

pub struct ServeOptions {
    pub listen: String,
    pub store: Option<String>,
    pub quota: u64,
    /// How often the store is looked at for what others have put there.
    pub poll: Duration,
    /// The names that the server is reached by, besides `localhost` and addresses.
    pub hosts: Vec<String>,
}

struct TeamServer {
    hub: Arc<TeamHub>,
    backend: Arc<Backend>,
    defaults: Defaults,
    access: Access,
    metrics: Metrics,
}

type SharedServer = axum::extract::State<Arc<TeamServer>>;

/// Serves until the process is told to end. `ready` is told where, and what.
pub async fn serve(
    dir: &Path,
    defaults: Defaults,
    options: ServeOptions,
    ready: impl FnOnce(SocketAddr, &Path),
) -> Result<()> {
    let cannot_listen = || format!("cannot listen on {}", options.listen);
    let addresses: Vec<_> = tokio::net::lookup_host(&options.listen).await.with_context(cannot_listen)?.collect();
    let access = Access::new(&defaults.env, &addresses, options.hosts)?;
    let listener = tokio::net::TcpListener::bind(&addresses[..]).await.with_context(cannot_listen)?;
    let address = listener.local_addr().with_context(cannot_listen)?;
    let (env, backend) = (Access::without_tokens(defaults.env.clone()), Arc::new(Backend::new(None)));
    let unserved = Arc::clone(&backend.engine.unserved);
    let hub = Arc::new(TeamHub::new(dir, env, options.store.as_deref(), options.quota, unserved)?);
    let defaults = Defaults {
        dir: hub.root.clone(),
        env: without_store_keys(&hub),
        install_servers: false,
        served: Some(hub.served()),
        ..defaults
    };
    let server = Arc::new(TeamServer { hub, backend, defaults, access, metrics: Metrics::default() });
    // The hub logs a failure, and answers tell of it.
    server.hub.follow().await.ok();
    let upkeep = tokio::spawn(Arc::clone(&server).keep_up(options.poll));
    ready(address, &server.hub.root);

    let serving = axum::serve(
        axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true))),
        routes(&server),
    );
    tokio::select! {
        outcome = serving.with_graceful_shutdown(os::terminated()).into_future() => outcome.context("cannot serve")?,
        () = server.backend.engine.keep_tidy(server.hub.env.clone()) => {}
        () = async { os::terminated().await; tokio::time::sleep(GRACE).await } => {}
    }
    upkeep.abort();
    server.backend.engine.shut_down().await;
    Ok(())
}

/// Language servers inherit a question's environment, and have no business with the store.
fn without_store_keys(hub: &TeamHub) -> crate::base::model::Environment {
    crate::base::model::Environment(
        hub.env.0.clone().into_iter().filter(|(name, _)| !name.starts_with("AWS_")).collect(),
    )
}

fn routes(server: &Arc<TeamServer>) -> Router {
    let needs = |right| middleware::from_fn_with_state((Arc::clone(server), right), access::check);
    let reading = Router::new()
        .route("/", get(page::page))
        .route("/metrics", get(metrics::metrics))
        .route("/api/repos", get(api::repos))
        .route("/api/indexes", get(api::indexes))
        .route("/api/bundles/{id}", get(api::bundle))
        .route_service("/mcp", mcp::over_http(Arc::clone(&server.backend), server.defaults.clone()));
    let uploading = Router::new()
        .route("/api/bundles", post(upload::bundle))
        .route("/api/repos/{*name}", delete(api::remove))
        .route("/.api/scip/upload", post(upload::index))
        .route("/.api/lsif/upload", post(upload::index));
    reading
        .route_layer(needs(Right::Read))
        .merge(uploading.route_layer(needs(Right::Upload)))
        .route("/healthz", get(api::health))
        .layer(middleware::from_fn_with_state(Arc::clone(server), metrics::count))
        .with_state(Arc::clone(server))
}

impl TeamServer {
    async fn ask(&self, question: Question) -> Result<Arc<Answer>> {
        let request: Request = self.defaults.request(question);
        self.backend.engine.answer(request, Budget::new(self.defaults.timeout, Box::new(|_, _| {}))).await
    }

    async fn status(&self) -> Result<Status> {
        let Answer::Status(status) = &*self.ask(Question::Status).await? else { unreachable!("that was the question") };
        Ok(status.clone())
    }

    async fn keep_up(self: Arc<TeamServer>, poll: Duration) {
        let mut tidied = None::<tokio::time::Instant>;
        loop {
            if tidied.is_none_or(|it| it.elapsed() > TIDY_EVERY) {
                tidied = self.hub.store().tidy().await.ok().map(|_| tokio::time::Instant::now());
            }
            tokio::time::sleep(poll).await;
            self.hub.follow().await.ok();
        }
    }
}
