//! GeoTIFF's georeference, to and from its tags and keys (OGC 19-008r4).

use super::directory::{Directory, tag};
use crate::Result;
use crate::dem::georef::crs::{Kind, Origin};
use crate::dem::georef::method::Parameter::*;
use crate::dem::georef::method::{self, Parameters};
use crate::dem::georef::wkt::body_name;
use crate::dem::read::sample::US_FOOT;
use crate::dem::{Body, Crs, Georef};

const MODEL: u16 = 1024;
const REGISTRATION: u16 = 1025;
const CITATION: u16 = 1026;
const GEOGRAPHIC: u16 = 2048;
const GEOGRAPHIC_CITATION: u16 = 2049;
const DATUM: u16 = 2050;
const ANGULAR_UNIT: u16 = 2054;
const ELLIPSOID: u16 = 2056;
const SEMI_MAJOR: u16 = 2057;
const SEMI_MINOR: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const PROJECTED: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const VERTICAL: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;
const USER_DEFINED: u16 = 32767;

/// How ESRI and GDAL carry a system that the keys cannot express.
const WKT_PREFIX: &str = "ESRI PE String = ";

/// A GeoTIFF's keys, as its three tags hold them.
#[derive(Default)]
pub(super) struct Keys {
    /// Each key's number, the tag that has its value or 0, the value's length, and the value or its index.
    pub entries: Vec<[u16; 4]>,
    pub doubles: Vec<f64>,
    pub text: String,
}

fn metres_in(unit: u16) -> Option<f64> {
    [(9001, 1.0), (9002, 0.3048), (9003, US_FOOT), (9036, 1000.0)]
        .iter()
        .find(|known| known.0 == unit)
        .map(|known| known.1)
}

impl Keys {
    pub fn read(image: &Directory) -> Result<Self> {
        let numbers = image.integers(tag::GEO_KEYS)?;
        let entries = numbers.as_chunks::<4>().0.iter().skip(1).map(|entry| entry.map(|n| n as u16)).collect();
        Ok(Self { entries, doubles: image.doubles(tag::GEO_DOUBLES)?, text: image.text(tag::GEO_TEXT)? })
    }

    fn entry(&self, key: u16, tag: u16) -> Option<&[u16; 4]> {
        self.entries.iter().find(|entry| entry[..2] == [key, tag])
    }

    fn code(&self, key: u16) -> Option<u16> {
        self.entry(key, 0).map(|entry| entry[3]).filter(|code| ![0, USER_DEFINED].contains(code))
    }

    fn double(&self, key: u16) -> Option<f64> {
        self.doubles.get(usize::from(self.entry(key, tag::GEO_DOUBLES)?[3])).copied()
    }

    fn string(&self, key: u16) -> Option<&str> {
        let [_, _, length, start] = self.entry(key, tag::GEO_TEXT)?.map(usize::from);
        Some(self.text.get(start..(start + length).min(self.text.len()))?.trim_end_matches('|'))
    }

    /// Metres in the unit of heights, if the keys state one.
    pub fn vertical_unit(&self) -> Option<f64> {
        // NGVD29 and NAVD88 heights in US feet, and NAVD88 in international feet.
        let by_system = self.code(VERTICAL).and_then(|code| match code {
            5702 | 6360 => Some(US_FOOT),
            8228 => Some(0.3048),
            _ => None,
        });
        self.code(VERTICAL_UNIT).and_then(metres_in).or(by_system)
    }

    pub fn georef(&self, image: &Directory) -> Result<Georef> {
        let (scale, ties) = (image.doubles(tag::PIXEL_SCALE)?, image.doubles(tag::TIE_POINTS)?);
        let transform = match (&scale[..], &ties[..], &image.doubles(tag::TRANSFORMATION)?[..]) {
            (&[dx, dy, ..], &[column, row, _, x, y, ..], _) if dx != 0.0 && dy != 0.0 => {
                // GDAL takes a negative y scale as a writer's mistake for north-up.
                Some([x - column * dx, dx, 0.0, y + row * dy.abs(), 0.0, -dy.abs()])
            }
            (_, _, &[a, b, _, x, c, d, _, y, ..]) => Some([x, a, b, y, c, d]),
            _ => None,
        };
        let crs = self.crs()?;
        let Some(transform) = transform else { return Ok(Georef { transform: None, crs }) };
        let georef = Georef::new(transform, crs)?;
        Ok(if self.code(REGISTRATION) == Some(2) { georef.shifted(-0.5, -0.5) } else { georef })
    }

    fn crs(&self) -> Result<Crs> {
        let unit = self.code(LINEAR_UNIT).and_then(metres_in).or(self.double(LINEAR_UNIT_SIZE));
        if let Some(code) = self.code(PROJECTED) {
            let crs = Crs::from_epsg(code);
            // A unit beside the code overrides the code's own.
            let (Some(unit), Kind::Projected(method, mut p)) =
                (unit.filter(|unit| (unit / crs.unit - 1.0).abs() > 1e-9), crs.kind.clone())
            else {
                return Ok(crs);
            };
            [Easting, Northing].into_iter().for_each(|origin| p.0[origin as usize] *= crs.unit / unit);
            return Crs { kind: Kind::Projected(method, p), origin: Origin::Fields, ..crs }.in_units(unit);
        }
        let citations =
            [PROJECTED_CITATION, CITATION, GEOGRAPHIC_CITATION].into_iter().filter_map(|key| self.string(key));
        let wkt = citations.filter_map(|text| Crs::from_wkt(text.split_once(WKT_PREFIX)?.1).ok()).next();
        let (model, method) = (self.code(MODEL), self.code(METHOD));
        if let Some(crs) = wkt.filter(|_| model.is_none() || (model == Some(1) && method.is_none())) {
            return Ok(crs);
        }
        // The EPSG numbers its older datums 2000 above their geographic systems.
        let datum = self
            .code(GEOGRAPHIC)
            .or(self.code(DATUM).filter(|code| (6001..7000).contains(code)).map(|code| code - 2000));
        let base = datum.map(Crs::from_epsg).filter(|crs| crs.body.is_some());
        let stated = self.body()?;
        // A lunar file may carry an Earth code from its writer's default; the radii are what was meant.
        let base = base.filter(|_| stated.as_ref().is_none_or(|body| body.name == "Earth"));
        let body = base.as_ref().and_then(|crs| crs.body.clone()).or(stated);
        let in_degrees = self.code(ANGULAR_UNIT).is_none_or(|unit| [9102, 9122].contains(&unit));
        if model == Some(2) || (model.is_none() && method.is_none() && base.is_some()) {
            let own = body.clone().filter(|_| in_degrees).map(Crs::geographic);
            return Ok(base.or(own).unwrap_or(Crs { body, ..Crs::default() }));
        }
        let first = |keys: &[u16], default| keys.iter().find_map(|&key| self.double(key)).unwrap_or(default);
        let (code, parameters) = match self.code(PROJECTION) {
            Some(code @ (16001..=16060 | 16101..=16160)) => {
                (method::TRANSVERSE_MERCATOR, Parameters::utm((code % 100).into(), code > 16100))
            }
            // Writers differ in which of the keys for an origin they use.
            _ => (
                method.unwrap_or(0),
                Parameters::of(&[
                    (Longitude, first(&[3095, 3080, 3084, 3088], 0.0)),
                    (Latitude, first(&[3081, 3085, 3089], 0.0)),
                    (Parallel1, first(&[3078], 0.0)),
                    (Parallel2, first(&[3079], 0.0)),
                    (Scale, first(&[3092, 3093], 1.0)),
                    (Easting, first(&[3082, 3086, 3090], 0.0)),
                    (Northing, first(&[3083, 3087, 3091], 0.0)),
                    (Azimuth, first(&[3094], 0.0)),
                    (Skew, first(&[3096], 90.0)),
                ]),
            ),
        };
        let datum = base.and_then(|crs| crs.datum);
        Crs { datum, ..Crs::projected(body, code, parameters)? }.in_units(unit.unwrap_or(1.0))
    }

    fn body(&self) -> Result<Option<Body>> {
        let Some(radius) = self.double(SEMI_MAJOR) else {
            // Geographic systems 4001 to 4035 stand for ellipsoids 7001 to 7035 alone.
            let code = self.code(ELLIPSOID).filter(|code| (7001..=7035).contains(code));
            return Ok(code.map(|code| Crs::from_epsg(code - 3000).body.unwrap_or_else(Body::earth)));
        };
        let citation = self.string(GEOGRAPHIC_CITATION).unwrap_or("");
        let name = citation.split_once("Ellipsoid = ").and_then(|(_, name)| body_name(name.split('|').next()?));
        match self.double(SEMI_MINOR) {
            Some(polar) => Body::new(name, radius, polar).map(Some),
            None => Body::flattened(name, radius, self.double(INVERSE_FLATTENING).unwrap_or(0.0)).map(Some),
        }
    }

    /// The keys that state a system.
    pub fn of(crs: &Crs) -> Self {
        let mut keys = Self::default();
        keys.put_code(REGISTRATION, 1);
        match (&crs.origin, &crs.kind) {
            (Origin::Epsg(code), _) => {
                let geographic = crs.datum == Some(*code);
                keys.put_code(MODEL, if geographic { 2 } else { 1 });
                keys.put_code(if geographic { GEOGRAPHIC } else { PROJECTED }, *code);
            }
            (Origin::Text(wkt), _) => {
                keys.put_code(MODEL, USER_DEFINED);
                keys.put_string(PROJECTED_CITATION, &format!("{WKT_PREFIX}{wkt}"));
            }
            (_, Kind::Plane) => keys.put_base(crs),
            (_, Kind::Geographic) => {
                keys.put_code(MODEL, 2);
                keys.put_base(crs);
            }
            (_, Kind::Projected(method, p)) => {
                let codes = [(MODEL, 1), (PROJECTED, USER_DEFINED), (PROJECTION, USER_DEFINED), (METHOD, method.code)];
                codes.into_iter().for_each(|(key, code)| keys.put_code(key, code));
                method.stated(p).for_each(|(parameter, _, key)| keys.put_double(key, p[parameter]));
                keys.put_base(crs);
            }
        }
        if crs.origin == Origin::Fields && (crs.unit != 1.0 || matches!(crs.kind, Kind::Projected(..))) {
            keys.put_code(LINEAR_UNIT, if crs.unit == 1.0 { 9001 } else { USER_DEFINED });
            if crs.unit != 1.0 {
                keys.put_double(LINEAR_UNIT_SIZE, crs.unit);
            }
        }
        keys.entries.sort_unstable();
        keys
    }

    fn put_base(&mut self, crs: &Crs) {
        let Some(body) = &crs.body else { return };
        if let Some(code) = crs.datum.filter(|_| crs.kind != Kind::Plane) {
            return self.put_code(GEOGRAPHIC, code);
        }
        let name = &body.name;
        let citation = format!("GCS Name = {name}|Datum = D_{name}|Ellipsoid = {name}|Primem = Reference_Meridian|");
        self.put_string(GEOGRAPHIC_CITATION, &citation);
        [GEOGRAPHIC, DATUM, ELLIPSOID].into_iter().for_each(|key| self.put_code(key, USER_DEFINED));
        self.put_code(ANGULAR_UNIT, 9102);
        self.put_double(SEMI_MAJOR, body.equatorial_radius);
        self.put_double(SEMI_MINOR, body.polar_radius);
        self.put_double(PRIME_MERIDIAN, 0.0);
    }

    fn put_code(&mut self, key: u16, code: u16) {
        self.entries.push([key, 0, 1, code]);
    }

    fn put_double(&mut self, key: u16, value: f64) {
        self.entries.push([key, tag::GEO_DOUBLES, 1, self.doubles.len() as u16]);
        self.doubles.push(value);
    }

    fn put_string(&mut self, key: u16, text: &str) {
        self.entries.push([key, tag::GEO_TEXT, text.len() as u16 + 1, self.text.len() as u16]);
        self.text += text;
        self.text.push('|');
    }
}
