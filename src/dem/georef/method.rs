//! Map projection methods and their parameters, as GeoTIFF, WKT and planetary labels name them.

/// The parameters that any method may have. Angles are degrees; false easting and northing are in map units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Parameter {
    Longitude,
    Latitude,
    Parallel1,
    Parallel2,
    Scale,
    Easting,
    Northing,
    Azimuth,
    Skew,
}
use Parameter::*;

/// A value for every [`Parameter`], in their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Parameters(pub [f64; 9]);

impl Default for Parameters {
    fn default() -> Self {
        Self([0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0])
    }
}

impl Parameters {
    pub fn of(values: &[(Parameter, f64)]) -> Self {
        let mut all = Self::default();
        values.iter().for_each(|&(parameter, value)| all.0[parameter as usize] = value);
        all
    }

    /// Of the transverse Mercator projection of a UTM zone.
    pub fn utm(zone: f64, south: bool) -> Self {
        let northing = if south { 1e7 } else { 0.0 };
        Self::of(&[(Longitude, zone * 6.0 - 183.0), (Scale, 0.9996), (Easting, 5e5), (Northing, northing)])
    }
}

impl std::ops::Index<Parameter> for Parameters {
    type Output = f64;

    fn index(&self, parameter: Parameter) -> &f64 {
        &self.0[parameter as usize]
    }
}

/// A parameter with its name in WKT and its GeoTIFF key.
pub(crate) type Named = (Parameter, &'static str, u16);

const LON: Named = (Longitude, "central_meridian", 3080);
const LAT: Named = (Latitude, "latitude_of_origin", 3081);
const LON_C: Named = (Longitude, "longitude_of_center", 3088);
const LAT_C: Named = (Latitude, "latitude_of_center", 3089);
const LON_CM: Named = (Longitude, "central_meridian", 3088);
const LAT_CO: Named = (Latitude, "latitude_of_origin", 3089);
const SP1: Named = (Parallel1, "standard_parallel_1", 3078);
const SP2: Named = (Parallel2, "standard_parallel_2", 3079);
const K: Named = (Scale, "scale_factor", 3092);
const FALSE_ORIGIN: [Named; 2] = [(Easting, "false_easting", 3082), (Northing, "false_northing", 3083)];
const HOTINE: &[Named] =
    &[LAT_C, LON_C, (Azimuth, "azimuth", 3094), (Skew, "rectified_grid_angle", 3096), (Scale, "scale_factor", 3093)];

/// A projection method.
#[derive(Debug, PartialEq)]
pub(crate) struct Method {
    /// GeoTIFF's number for it.
    pub code: u16,
    /// GDAL's name in WKT 1, then the names that others use.
    pub names: &'static [&'static str],
    /// PROJ's name, if it is one that `proj4rs` is asked for.
    pub proj: Option<&'static str>,
    own: &'static [Named],
}

pub(crate) const TRANSVERSE_MERCATOR: u16 = 1;
pub(crate) const MERCATOR: u16 = 7;
pub(crate) const LAMBERT_2SP: u16 = 8;
pub(crate) const LAMBERT_1SP: u16 = 9;
pub(crate) const ALBERS: u16 = 11;
pub(crate) const STEREOGRAPHIC: u16 = 14;
pub(crate) const POLAR_STEREOGRAPHIC: u16 = 15;
pub(crate) const OBLIQUE_STEREOGRAPHIC: u16 = 16;
pub(crate) const EQUIRECTANGULAR: u16 = 17;

const fn method(code: u16, names: &'static [&'static str], own: &'static [Named]) -> Method {
    Method { code, names, proj: None, own }
}

const fn proj(proj: &'static str, code: u16, names: &'static [&'static str], own: &'static [Named]) -> Method {
    Method { code, names, proj: Some(proj), own }
}

#[rustfmt::skip]
static METHODS: &[Method] = &[
    proj("etmerc", TRANSVERSE_MERCATOR, &["Transverse_Mercator", "Gauss_Kruger"], &[LAT, LON, K]),
    method(3, &["Hotine_Oblique_Mercator"], HOTINE),
    proj("merc", MERCATOR, &["Mercator_1SP", "Mercator_2SP", "Mercator"], &[LON, K, SP1]),
    proj("lcc", LAMBERT_2SP, &["Lambert_Conformal_Conic_2SP", "Lambert_Conformal_Conic", "Lambert_Conformal"],
        &[(Latitude, "latitude_of_origin", 3085), (Longitude, "central_meridian", 3084), SP1, SP2]),
    proj("lcc", LAMBERT_1SP, &["Lambert_Conformal_Conic_1SP"], &[LAT, LON, K]),
    proj("laea", 10, &["Lambert_Azimuthal_Equal_Area"], &[LAT_C, LON_C]),
    proj("aea", ALBERS, &["Albers_Conic_Equal_Area", "Albers", "Albers_Equal_Area", "Albers_Conical_Equal_Area"],
        &[(Latitude, "latitude_of_center", 3081), (Longitude, "longitude_of_center", 3080), SP1, SP2]),
    method(12, &["Azimuthal_Equidistant"], &[LAT_C, LON_C]),
    proj("eqdc", 13, &["Equidistant_Conic"],
        &[(Latitude, "latitude_of_center", 3081), (Longitude, "longitude_of_center", 3080), SP1, SP2]),
    proj("stere", STEREOGRAPHIC, &["Stereographic"], &[LAT_CO, LON_CM, K]),
    method(POLAR_STEREOGRAPHIC,
        &["Polar_Stereographic", "Stereographic_North_Pole", "Stereographic_South_Pole",
            "Polar_Stereographic_variant_A", "Polar_Stereographic_variant_B"],
        &[LAT, (Longitude, "central_meridian", 3095), K]),
    proj("sterea", OBLIQUE_STEREOGRAPHIC, &["Oblique_Stereographic", "Double_Stereographic"], &[LAT, LON, K]),
    method(EQUIRECTANGULAR,
        &["Equirectangular", "Equidistant_Cylindrical", "Equidistant_Cylindrical_Spherical", "Plate_Carree",
            "Simple_Cylindrical", "Equirectangular_Cylindrical"],
        &[LAT_CO, LON_CM, SP1]),
    proj("cass", 18, &["Cassini_Soldner", "Cassini"], &[LAT, LON]),
    proj("gnom", 19, &["Gnomonic"], &[LAT_CO, LON_CM]),
    proj("mill", 20, &["Miller_Cylindrical"], &[LAT_C, LON_C]),
    proj("ortho", 21, &["Orthographic"], &[LAT_CO, LON_CM]),
    proj("poly", 22, &["Polyconic"], &[LAT, LON]),
    method(23, &["Robinson"], &[LON_C]),
    proj("sinu", 24, &["Sinusoidal", "Sinusoidal_Equal_Area"], &[LON_C]),
    method(25, &["VanDerGrinten"], &[LON_CM]),
    method(26, &["New_Zealand_Map_Grid"], &[LAT, LON]),
    method(27, &["Transverse_Mercator_South_Orientated"], &[LAT, LON, K]),
    proj("cea", 28, &["Cylindrical_Equal_Area"], &[LON, SP1]),
    method(9815, &["Hotine_Oblique_Mercator_Azimuth_Center"], HOTINE),
];

impl Method {
    pub fn from_code(code: u16) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.code == code)
    }

    pub fn from_name(name: &str) -> Option<&'static Self> {
        let name = fold(name);
        METHODS.iter().find(|method| method.names.iter().any(|known| fold(known) == name))
    }

    /// The parameters that the method uses.
    pub fn parameters(&self) -> impl Iterator<Item = Named> {
        self.own.iter().copied().chain(FALSE_ORIGIN)
    }

    /// The parameters to write. Mercator is fixed by either a scale or a parallel, never both.
    pub fn stated(&self, p: &Parameters) -> impl Iterator<Item = Named> {
        let unused = (self.code == MERCATOR).then_some(if p[Parallel1] == 0.0 { Parallel1 } else { Scale });
        self.parameters().filter(move |named| Some(named.0) != unused)
    }
}

/// A name without its letter case, spaces and punctuation, in which formats differ.
pub(crate) fn fold(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
