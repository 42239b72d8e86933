//! `lunatin sky`: where the Sun, the other world and the planets are.

use std::io::ErrorKind;
use std::path::PathBuf;

use lunatin::sky::{Object, Sight, Site, Sky, Step, Table, Time, World};
use lunatin::{Error, Result};

use crate::check_output;
use crate::report::{Report, count};

#[derive(clap::Args)]
pub struct Look {
    /// Degrees north
    #[arg(long, value_name = "D", allow_hyphen_values = true)]
    lat: f64,
    /// Degrees east
    #[arg(long, value_name = "D", allow_hyphen_values = true)]
    lon: f64,
    /// Metres above the datum
    #[arg(long, value_name = "M", default_value_t = 0.0, allow_hyphen_values = true)]
    height: f64,
    /// The body that the observer is on
    #[arg(long, value_name = "moon|earth", default_value = "moon")]
    body: World,
    /// Such as 2026-03-01T18:30:00Z, from 1900 to 2099
    #[arg(long, value_name = "UTC")]
    time: Time,
    /// Give every time from --time to this one, as CSV
    #[arg(long, value_name = "UTC")]
    until: Option<Time>,
    /// The time between rows, such as 90s, 10min, 1.5h or 2d
    #[arg(long, value_name = "SPAN", default_value = "1h", requires = "until")]
    step: Step,
    /// Only these, such as sun,earth [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    objects: Vec<Object>,
    /// Write the CSV to this file
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
}

impl Look {
    pub fn run(&self, as_json: bool) -> Result<Report> {
        let site = Site::new(self.body, [self.lon, self.lat], self.height)?;
        if self.objects.contains(&self.body.into()) {
            return Err(Error::Invalid(format!("the observer stands on the {}; see --body", Object::from(self.body))));
        }
        let objects = if self.objects.is_empty() { self.body.objects().collect() } else { self.objects.clone() };
        let times = self.time.until(self.until.unwrap_or(self.time), self.step)?;
        let (table, mut report) = (Table { site, times: &times, objects: &objects }, Report::default());
        if let Some(output) = &self.output {
            if !output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
                return Err(Error::Invalid("the sky is written as .csv".into()).in_file(output));
            }
            check_output(output, None::<PathBuf>)?;
            let bytes = table.save(output)?;
            report.key("times", times.len()).key("bytes", bytes);
            report.row(
                "Wrote",
                format_args!("{}: {} times, {} bytes", output.display(), count(times.len()), count(bytes)),
            );
        } else if self.until.is_none() {
            self.describe(&Sky::new(site, self.time), &objects, &mut report);
        } else if as_json {
            return Err(Error::Invalid("a range of times is CSV; with --json, name a file for it with -o".into()));
        } else if let Err(cause) = table.write(&mut std::io::stdout().lock())
            && cause.kind() != ErrorKind::BrokenPipe
        {
            return Err(Error::Io { path: "stdout".into(), cause });
        }
        Ok(report)
    }

    fn describe(&self, sky: &Sky, objects: &[Object], report: &mut Report) {
        let (world, [east, north]) = (Object::from(self.body), sky.sub_point(Object::Sun));
        report.key("time", self.time.to_string()).key("body", world.name());
        report.key("subsolar_longitude", east).key("subsolar_latitude", north);
        report.line(format_args!("{world}, {}° N, {}° E, at {}", self.lat, self.lon, self.time));
        report.line("          Azimuth  Elevation   Diameter    Lit  Magnitude    Distance (km)");
        for &object in objects {
            let sight @ Sight { azimuth, elevation, angular_diameter, phase, magnitude, distance, .. } =
                sky.see(object);
            let size = match angular_diameter {
                0.1.. => format!("{angular_diameter:.3}°"),
                _ => format!("{:.1}″", angular_diameter * 3600.0),
            };
            let (lit, distance) = (100.0 * phase, count((distance / 1e3).round() as u64));
            report.key(object.name(), sight).line(format_args!(
                "{object:<8} {azimuth:7.3}° {elevation:9.3}° {size:>10} {lit:5.1}% {magnitude:10.1} {distance:>16}"
            ));
        }
    }
}
