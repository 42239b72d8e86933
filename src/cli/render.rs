//! `lunatin render`: a lit perspective picture of a DEM or a TIN.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use lunatin::dem::{Footprint, Grid};
use lunatin::export::Frame;
use lunatin::render::{self, Camera, Colouring, Scene, Sun, View};
use lunatin::sky::{Object, Sight, Sky, Time, World};
use lunatin::{Error, Result, Tin};

use crate::input::{Input, Terrain};
use crate::report::{Report, count};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Render {
    /// The .png file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The picture's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1600x1000", value_parser = size)]
    size: [u32; 2],
    /// Flat, or bent round the body [default: body for a global DEM, else local]
    #[arg(long, value_parser = PossibleValuesParser::new(["local", "body"]).try_map(|name| name.parse::<Frame>()))]
    frame: Option<Frame>,
    /// Multiply heights by this
    #[arg(long, visible_alias = "exaggerate", value_name = "TIMES", default_value_t = 1.0)]
    exaggeration: f64,
    /// Draw the mesh's edges
    #[arg(long)]
    wireframe: bool,
    /// Blend normals across edges, which hides the facets
    #[arg(long)]
    smooth: bool,
    /// The ground's colour [default: height; grey with --time]
    #[arg(long, alias = "color", value_enum)]
    colour: Option<Colouring>,
    /// What lies behind the terrain
    #[arg(long, value_name = "black|white|RRGGBB", default_value = "black", value_parser = colour)]
    background: [u8; 3],
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    light: LightArgs,
    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Camera")]
struct CameraArgs {
    /// The direction that the camera faces, in degrees clockwise from north
    #[arg(long, value_name = "D", default_value_t = Camera::default().azimuth)]
    azimuth: f64,
    /// Degrees that it looks down [default: 35; 90 on a globe; 0 at a distance of 0]
    #[arg(long, value_name = "D")]
    tilt: Option<f64>,
    /// Degrees from the picture's top to its bottom
    #[arg(long, value_name = "D", default_value_t = Camera::default().field_of_view)]
    fov: f64,
    /// The latitude to look at [default: the centre; 0 on a globe]
    #[arg(long, value_name = "D", requires = "lon")]
    lat: Option<f64>,
    /// The longitude to look at, east
    #[arg(long, value_name = "D", requires = "lat")]
    lon: Option<f64>,
    /// The sample to look at, in place of --lat and --lon
    #[arg(long, value_name = "COL,ROW", value_parser = sample, conflicts_with_all = ["lat", "lon"])]
    at: Option<[f64; 2]>,
    /// Metres from that place to the camera; 0 stands on it [default: the whole terrain just fits]
    #[arg(long, value_name = "M", group = "stand")]
    distance: Option<f64>,
    /// Metres above the ground of the point looked at, or stood on [default: 0; 2 at a distance of 0]
    #[arg(long, value_name = "M", requires = "stand")]
    height: Option<f64>,
    /// Stand on the place and turn to the sun, earth, moon or a planet; --tilt keeps the ground in view
    #[arg(long, value_name = "OBJECT", requires = "time", conflicts_with = "azimuth", group = "stand")]
    face: Option<Object>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Light")]
struct LightArgs {
    /// Light the terrain and draw the sky as they are at this time, such as 2026-03-01T18:30Z
    #[arg(long, value_name = "UTC", conflicts_with_all = ["sun_azimuth", "sun_elevation", "background"])]
    time: Option<Time>,
    /// Where the Sun stands, in degrees clockwise from north
    #[arg(long, value_name = "D", default_value_t = Sun::default().azimuth)]
    sun_azimuth: f64,
    /// The Sun's height in degrees
    #[arg(long, value_name = "D", default_value_t = Sun::default().elevation)]
    sun_elevation: f64,
    /// Light slopes by their angle alone, with no cast shadows
    #[arg(long)]
    no_shadows: bool,
}

impl CameraArgs {
    fn camera(&self) -> Camera {
        let distance = self.face.map_or(self.distance, |_| Some(0.0));
        let height = self.height.unwrap_or(if distance == Some(0.0) { 2.0 } else { 0.0 });
        let Self { azimuth, tilt, fov, at, .. } = *self;
        Camera { place: at, height, distance, azimuth, tilt, field_of_view: fov }
    }

    fn place(&self, grid: &Grid) -> Result<Option<[f64; 2]>> {
        let Some((lon, lat)) = self.lon.zip(self.lat) else { return Ok(self.at) };
        if !(lat.abs() <= 90.0 && lon.abs() <= 360.0) {
            return Err(Error::Invalid("--lat must be from −90 to 90, and --lon from −360 to 360".into()));
        }
        let unmapped = || Error::Invalid("its samples have no latitude and longitude; use --at COL,ROW".into());
        Footprint::of(grid).map(|footprint| Some(footprint.from_lon_lat([lon, lat]))).map_err(|_| unmapped())
    }

    /// Where a grid lies for its sky, and the place to look at. One with no place has its centre at --lat and --lon.
    fn footprint(&self, grid: &Grid) -> Result<(Footprint, Option<[f64; 2]>)> {
        match (Footprint::of(grid), self.lon.zip(self.lat)) {
            (Ok(footprint), _) => Ok((footprint, self.place(grid)?)),
            (Err(_), Some(centre)) => Ok((Footprint::centred(grid, centre.into())?, None)),
            (Err(error), None) => Err(Error::Invalid(format!("{error}; give its centre with --lat and --lon"))),
        }
    }
}

impl Render {
    pub fn run(&self) -> Result<Report> {
        let view = View {
            size: self.size,
            camera: self.camera.camera(),
            sun: Sun { azimuth: self.light.sun_azimuth, elevation: self.light.sun_elevation, ..Sun::default() },
            time: self.light.time,
            shadows: !self.light.no_shadows,
            wireframe: self.wireframe,
            smooth: self.smooth,
            colouring: self.colour.unwrap_or(if self.light.time.is_some() {
                Colouring::Grey
            } else {
                Colouring::Height
            }),
            background: self.background,
            ..View::default()
        };
        render::check_name(&self.output).and(view.check())?;
        let terrain = self.input.open(&self.output)?;
        self.draw(terrain, view).map_err(|error| error.in_file(&self.input.file))
    }

    fn draw(&self, terrain: Terrain, mut view: View) -> Result<Report> {
        let (range, tin) = match terrain {
            Terrain::Dem(dem) => (Some(dem.range()), Tin::from_grid(&dem)?),
            Terrain::Tin(tin, dem) => (dem.map(|dem| dem.range()), tin),
        };
        let (mut scene, mut report) = match view.time {
            Some(time) => self.under_sky(&tin, time, &mut view.camera)?,
            None => {
                view.camera.place = self.camera.place(tin.grid())?;
                (Scene::new(&tin, self.frame, self.exaggeration)?, Report::default())
            }
        };
        if let Some(range) = range {
            scene = scene.with_range(range);
        }
        let bytes = scene.draw(&view)?.save(&self.output)?;

        let ([width, height], triangles) = (view.size, scene.triangle_count());
        report.key("width", width).key("height", height).key("triangles", triangles).key("bytes", bytes);
        report.row("Drew", format_args!("{} triangles at {width} × {height} pixels", count(triangles)));
        report.row("Wrote", format_args!("{}: {} bytes", self.output.display(), count(bytes)));
        Ok(report)
    }

    /// Puts the mesh on its world, aims the camera, and reports where the Sun and the other world stand.
    fn under_sky<'a>(&self, tin: &'a Tin, time: Time, camera: &mut Camera) -> Result<(Scene<'a>, Report)> {
        if self.frame == Some(Frame::Local) {
            return Err(Error::Invalid("--time draws the terrain on its round body, not in the local frame".into()));
        }
        let footprint;
        (footprint, camera.place) = self.camera.footprint(tin.grid())?;
        let world = World::of(footprint.body())?;
        if self.camera.face == Some(world.into()) {
            return Err(Error::Invalid(format!("the camera stands on the {}", Object::from(world))));
        }
        let (scene, mut report) = (Scene::on(tin, footprint, self.exaggeration)?, Report::default());
        let sky = Sky::new(scene.site(camera)?, time);
        if let Some(sight) = self.camera.face.map(|object| sky.see(object)) {
            (camera.azimuth, camera.tilt) = (sight.azimuth, camera.tilt.or(Some(-sight.elevation)));
        }
        for object in
            world.objects().take(2).chain(self.camera.face.filter(|&o| o != Object::Sun && o != world.other().into()))
        {
            let sight @ Sight { azimuth, elevation, phase, .. } = sky.see(object);
            let text = format!("azimuth {azimuth:.2}°, elevation {elevation:.2}°, {:.0}% lit", 100.0 * phase);
            report.key(object.name(), sight).row(&object.to_string(), text);
        }
        Ok((scene, report))
    }
}

fn pair<T: std::str::FromStr>(text: &str) -> Option<[T; 2]> {
    let (first, second) = text.split_once([',', 'x', 'X', '×'])?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

fn size(text: &str) -> std::result::Result<[u32; 2], &'static str> {
    pair(text).ok_or("give a width and a height, such as 1920x1080")
}

fn sample(text: &str) -> std::result::Result<[f64; 2], &'static str> {
    pair(text).ok_or("give a column and a row, such as 120,45")
}

fn colour(text: &str) -> std::result::Result<[u8; 3], &'static str> {
    let digits = match text {
        "black" => "000000",
        "white" => "ffffff",
        _ => text.strip_prefix('#').unwrap_or(text),
    };
    let value = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6 && !digits.starts_with('+'));
    value.map(|value| [16, 8, 0].map(|shift| (value >> shift) as u8)).ok_or("give black, white or six hex digits")
}
