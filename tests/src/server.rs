//! An HTTP server on a free loopback port.

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

/// Serves until the test's runtime ends, and returns the origin.
pub(crate) async fn serve(routes: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
    let origin = format!("http://{}", listener.local_addr().expect("a bound address"));
    // Streamed pieces are small, and Nagle's algorithm would hold each of them back.
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, routes.layer(DefaultBodyLimit::max(32 << 20))).into_future());
    origin
}
