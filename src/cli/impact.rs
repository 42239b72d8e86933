//! `lunatin impact`: a DEM with a new crater in it.

use std::path::PathBuf;

use lunatin::dem::Footprint;
use lunatin::impact::{Animation, Crater, Impact, Impactor, Scaling, Target};
use lunatin::{Dem, Error, Result};

use crate::check_output;
use crate::report::{Report, count};
use crate::source::Source;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Strike {
    /// The DEM to strike; it is not changed
    dem: PathBuf,
    /// The .tif or .npy file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Degrees north of the point of impact
    #[arg(long, value_name = "D", required_unless_present = "column", requires = "lon")]
    lat: Option<f64>,
    /// Degrees east of the point of impact
    #[arg(long, value_name = "D", required_unless_present = "column", requires = "lat")]
    lon: Option<f64>,
    /// The point's column, counted from 0, in place of --lat and --lon
    #[arg(long, value_name = "N", requires = "row", conflicts_with_all = ["lat", "lon"])]
    column: Option<f64>,
    /// The point's row
    #[arg(long, value_name = "N", requires = "column", conflicts_with_all = ["lat", "lon"])]
    row: Option<f64>,
    /// Also write the crater's growth, as a .gif or an animated .png
    #[arg(long, value_name = "OUT")]
    animation: Option<PathBuf>,
    /// The law for the crater's size; Sedgwick's is a reconstruction, and overshoots on large impacts
    #[arg(long, value_name = "collins|sedgwick", default_value = "collins")]
    scaling: Scaling,
    /// Make a crater this wide, in place of giving an impactor
    #[arg(long, value_name = "M")]
    #[arg(conflicts_with_all = ["diameter", "speed", "angle", "density", "scaling", "target"])]
    #[arg(conflicts_with_all = ["target_density", "strength", "sound_speed"])]
    crater_diameter: Option<f64>,

    /// The impactor's diameter
    #[arg(long, value_name = "M", required_unless_present = "crater_diameter", help_heading = "Impactor")]
    diameter: Option<f64>,
    /// Its speed at the ground
    #[arg(long, value_name = "M/S", required_unless_present = "crater_diameter", help_heading = "Impactor")]
    speed: Option<f64>,
    /// Degrees above the horizontal; 90 is vertical
    #[arg(long, value_name = "D", default_value_t = Impactor::USUAL_ANGLE, help_heading = "Impactor")]
    angle: f64,
    /// Its density
    #[arg(long, value_name = "KG/M3", default_value_t = Impactor::STONE, help_heading = "Impactor")]
    density: f64,

    /// The rock that is struck
    #[arg(long, value_name = "basalt|anorthosite", default_value = "basalt", help_heading = "Target")]
    target: Target,
    /// In place of the rock's density
    #[arg(long, value_name = "KG/M3", help_heading = "Target")]
    target_density: Option<f64>,
    /// In place of the rock's strength, for Sedgwick's law
    #[arg(long, value_name = "MPA", help_heading = "Target")]
    strength: Option<f64>,
    /// In place of the rock's speed of sound, for Sedgwick's law
    #[arg(long, value_name = "M/S", help_heading = "Target")]
    sound_speed: Option<f64>,
    /// Surface gravity [default: that of the DEM's body, or the Moon's if it states none]
    #[arg(long, value_name = "M/S2", help_heading = "Target")]
    gravity: Option<f64>,
    #[command(flatten)]
    source: Source,
}

impl Strike {
    pub fn run(&self) -> Result<Report> {
        if !Dem::can_save(&self.output) {
            return Err(Error::Invalid("a DEM is written as .tif, .tiff or .npy".into()).in_file(&self.output));
        }
        self.animation.iter().try_for_each(Animation::check_name)?;
        let dem = self.source.open(&self.dem)?;
        self.animation.iter().chain([&self.output]).try_for_each(|output| check_output(output, dem.sources()))?;
        let named = |error: Error| error.in_file(&self.dem);
        let (footprint, place) = self.aim(&dem).map_err(named)?;
        let unknown = || named(Error::Invalid("its body's gravity is not known; give --gravity".into()));
        let crater = self.crater(self.gravity.or(Target::gravity_of(footprint.body())).ok_or_else(unknown)?)?;
        let impact = Impact::new(&dem, &footprint, place, crater).map_err(named)?;
        let spacing = dem.grid().georef.spacing(place).into_iter().fold(0.0, f64::max);
        if crater.diameter < 4.0 * spacing {
            eprintln!(
                "lunatin: warning: samples {spacing:.0} m apart cannot show a crater {:.0} m wide",
                crater.diameter
            );
        }
        if crater.is_basin() {
            eprintln!("lunatin: warning: a real crater this wide is a basin with rings, which the model lacks");
        }

        let mut report = describe(&crater, impact.level());
        let bytes = impact.to_dem()?.save(&self.output)?;
        report.key("bytes", bytes).row("Wrote", format_args!("{}: {} bytes", self.output.display(), count(bytes)));
        if let Some(path) = &self.animation {
            let bytes = Animation::of(&impact).save(path)?;
            report.row("Wrote", format_args!("{}: {} bytes", path.display(), count(bytes)));
        }
        Ok(report)
    }

    /// The DEM's place on its body, and the column and row of the impact.
    fn aim(&self, dem: &Dem) -> Result<(Footprint, [f64; 2])> {
        let footprint = Footprint::of(dem.grid());
        let (Some(lon), Some(lat)) = (self.lon, self.lat) else {
            let place = [self.column, self.row].map(Option::unwrap_or_default);
            return Ok((footprint.or_else(|_| Footprint::centred(dem.grid(), [0.0; 2]))?, place));
        };
        let footprint = footprint.map_err(|error| Error::Invalid(format!("{error}; aim with --column and --row")))?;
        if !(lat.abs() <= 90.0 && lon.abs() <= 360.0) {
            return Err(Error::Invalid(format!("{lat}° N, {lon}° E is not a place")));
        }
        let place = footprint.from_lon_lat([lon, lat]);
        if !footprint.contains(place) && !dem.grid().is_global() {
            let [east, north] = footprint.to_lon_lat(dem.grid().centre());
            let cause = format!("{lat}° N, {lon}° E is outside the DEM, whose centre is {north:.3}° N, {east:.3}° E");
            return Err(Error::Invalid(cause));
        }
        Ok((footprint, place))
    }

    fn crater(&self, gravity: f64) -> Result<Crater> {
        let (Some(diameter), Some(speed)) = (self.diameter, self.speed) else {
            return Crater::new(self.crater_diameter.unwrap_or_default(), gravity);
        };
        let impactor = Impactor { diameter, speed, angle: self.angle, density: self.density };
        let target = Target {
            density: self.target_density.unwrap_or(self.target.density),
            strength: self.strength.map_or(self.target.strength, |megapascals| megapascals * 1e6),
            sound_speed: self.sound_speed.unwrap_or(self.target.sound_speed),
            gravity,
        };
        let crater = self.scaling.crater(&impactor, &target)?;
        let overshoot = crater.diameter / Scaling::Collins.crater(&impactor, &target)?.diameter;
        if overshoot > 1.5 {
            eprintln!("lunatin: warning: Sedgwick's law ignores gravity; its crater is {overshoot:.1} times Collins's");
        }
        Ok(crater)
    }
}

fn describe(crater: &Crater, level: f64) -> Report {
    let metres = |length: f64| match length {
        100.0.. => format!("{} m", count(length.round() as u64)),
        _ => format!("{length:.2} m"),
    };
    let Crater { diameter, depth, rim_height, floor_diameter, peak_height, ejecta_thickness, .. } = *crater;
    let mut report = Report::default();
    report.key("crater_diameter", diameter).key("crater_depth", depth).key("rim_height", rim_height);
    report.key("floor_diameter", floor_diameter).key("peak_height", peak_height);
    report.key("ejecta_thickness", ejecta_thickness).key("ground_level", level);
    report.row("Crater", format_args!("{} wide, {} deep below its rim", metres(diameter), metres(depth)));
    report.row("Rim", format_args!("{} above the old ground, whose level is {level:.0} m", metres(rim_height)));
    match floor_diameter > 0.0 {
        true => {
            report.row("Floor", format_args!("{} wide, with a peak of {}", metres(floor_diameter), metres(peak_height)))
        }
        false => report.row("Floor", "a bowl"),
    };
    report.row(
        "Ejecta",
        format_args!("{} thick at the rim, out to {}", metres(ejecta_thickness), metres(crater.reach())),
    );
    report
}
