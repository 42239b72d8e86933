//! A thread for each core, each with connections of its own.
//!
//! A cached tile takes a few microseconds to answer, which is less than it costs to hand tasks between threads.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

/// How long to wait when a connection cannot be accepted, as when the process has no file descriptor left.
const PAUSE: Duration = Duration::from_millis(20);

/// The connections that are dealt to one thread.
pub(super) struct Dealt {
    connections: UnboundedReceiver<(TcpStream, SocketAddr)>,
    address: SocketAddr,
}

impl axum::serve::Listener for Dealt {
    type Io = tokio::net::TcpStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let Some((stream, peer)) = self.connections.recv().await else { return std::future::pending().await };
            let ready = stream.set_nodelay(true).and_then(|()| stream.set_nonblocking(true));
            if let Ok(stream) = ready.and_then(|()| Self::Io::from_std(stream)) {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

/// Deals connections to the threads in turn, for as long as they last.
pub(super) fn run<F>(listener: &TcpListener, serve: impl Fn(Dealt) -> F) -> io::Result<()>
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let mut workers = Vec::new();
    for _ in 0..rayon::current_num_threads() {
        let (worker, connections) = unbounded_channel();
        let serving = serve(Dealt { connections, address: listener.local_addr()? });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().spawn(move || runtime.block_on(serving))?;
        workers.push(worker);
    }
    for worker in workers.iter().cycle() {
        match listener.accept() {
            Ok(connection) => worker.send(connection).map_err(io::Error::other)?,
            Err(_) => std::thread::sleep(PAUSE),
        }
    }
    Ok(())
}
