//! Serves HTTP so that no client can hold on to a connection.

use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

/// A connection gets `life` for its request and the answer, and a sixth of that for its headers.
/// It carries one request: a proxy could otherwise send a delivery just as an idle one is closed.
pub async fn serve(
    mut listener: TcpListener,
    routes: Router,
    life: Duration,
    stop: impl Future<Output = ()>,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(life / 6).keep_alive(false);
    let (mut open, mut stop) = (JoinSet::new(), std::pin::pin!(stop));
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => {
                let service = TowerToHyperService::new(routes.clone());
                open.spawn(tokio::time::timeout(life, http.serve_connection(TokioIo::new(stream), service)));
            }
            Some(_) = open.join_next() => {}
            () = &mut stop => break,
        }
    }
    drop(listener);
    while open.join_next().await.is_some() {}
}
