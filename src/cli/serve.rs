//! `lunatin serve`: a pyramid, and the globe that shows it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;

use lunatin::globe::Server;
use lunatin::{Error, Result};

use crate::report::Report;

#[derive(clap::Args)]
pub struct Serve {
    /// A folder that `lunatin tile` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The port; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 1737)]
    port: u16,
    /// The address to listen on; 0.0.0.0 lets other machines read the folder
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// A copy of CesiumJS, such as node_modules/cesium [default: the browser fetches it from cesium.com]
    #[arg(long, value_name = "DIR")]
    cesium: Option<PathBuf>,
    /// Memory for the most wanted files
    #[arg(long, value_name = "MIB", default_value_t = (Server::DEFAULT_CACHE >> 20) as u32)]
    cache: u32,
    /// Let pages from this origin, or from any with *, read the tiles
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Option<String>,
}

impl Serve {
    /// Prints its report as soon as it listens.
    pub fn run(&self, as_json: bool) -> Result<Report> {
        let server = Server::new(&self.folder)?.cache(u64::from(self.cache) << 20);
        let server = self.cesium.iter().try_fold(server, Server::cesium)?;
        let server = self.allow_origin.iter().try_fold(server, |server, origin| server.allow_origin(origin))?;
        let wanted = SocketAddr::new(self.host, self.port);
        let refuse =
            |cause| Error::Invalid(format!("cannot listen on {wanted}: {cause}; choose another --port or --host"));
        let listener = TcpListener::bind(wanted).map_err(refuse)?;
        let (url, mut report) = (format!("http://{}/", listener.local_addr().map_err(refuse)?), Report::default());
        report.key("url", &url).line(format_args!("Serving {} at {url} until Ctrl-C", self.folder.display()));
        report.print(as_json)?;
        server.run(listener).map(|()| Report::default())
    }
}
