//! Files from the web, into memory.

use std::time::Duration;

use rayon::prelude::*;
use ureq::Agent;

use crate::{Error, Result};

/// Requests under way at once. Tiles are small, so the time goes in round trips.
const CONNECTIONS: usize = 8;
const ATTEMPTS: u32 = 3;
const CONNECT_TIME: Duration = Duration::from_secs(30);
const FILE_TIME: Duration = Duration::from_secs(20 * 60);

pub(super) struct Client<'a> {
    /// Stands in for each address's scheme and host.
    pub mirror: Option<&'a str>,
    /// Hears how many files are done, and how many there are.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Client<'_> {
    /// Gets each address, refusing a body over `limit` bytes, and gives `take` its index and body.
    pub fn get_all<T: Send>(
        &self,
        urls: &[String],
        limit: u64,
        take: impl Fn(usize, Vec<u8>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let config = Agent::config_builder().user_agent(concat!("lunatin/", env!("CARGO_PKG_VERSION")));
        let config = config.timeout_connect(Some(CONNECT_TIME)).timeout_recv_response(Some(FILE_TIME / 10));
        let agent: Agent =
            config.timeout_global(Some(FILE_TIME)).max_idle_connections_per_host(CONNECTIONS).build().into();
        let done = std::sync::Mutex::new(0);
        let one = |(index, url): (usize, &String)| {
            let url = self.address(url);
            let body = get(&agent, &url, limit).map_err(Error::invalid);
            let taken = body.and_then(|body| take(index, body)).map_err(|error| error.in_file(&url))?;
            if let Ok(mut done) = done.lock() {
                *done += 1;
                (self.progress)(*done, urls.len());
            }
            Ok(taken)
        };
        (self.progress)(0, urls.len());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build().map_err(Error::invalid)?;
        pool.install(|| urls.par_iter().enumerate().map(one).collect())
    }

    fn address(&self, url: &str) -> String {
        let path = url.splitn(4, '/').nth(3).unwrap_or_default();
        self.mirror.map_or(url.into(), |mirror| format!("{}/{path}", mirror.trim_end_matches('/')))
    }
}

/// Tries again after a broken connection or a busy server.
fn get(agent: &Agent, url: &str, limit: u64) -> std::result::Result<Vec<u8>, ureq::Error> {
    let once = || agent.get(url).call()?.body_mut().with_config().limit(limit).read_to_vec();
    for attempt in 1..ATTEMPTS {
        match once() {
            Err(ureq::Error::Io(_) | ureq::Error::StatusCode(429 | 500..)) => {
                std::thread::sleep(Duration::from_millis(250) * attempt * attempt);
            }
            settled => return settled,
        }
    }
    once()
}
