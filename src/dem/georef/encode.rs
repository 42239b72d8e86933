//! A georeference in a few bytes, for the `.ltin` file. `docs/ltin-georeference.md` is the specification.

use super::crs::{Kind, Origin};
use super::method::{EQUIRECTANGULAR, POLAR_STEREOGRAPHIC, Parameters};
use super::{Body, Crs, Georef};
use crate::varint::{self, encode as varint, unzigzag, zigzag};
use crate::{Error, Result};

/// Bits of the field mask after those of the nine parameters.
const UNIT: u64 = 1 << 9;
const DATUM: u64 = 1 << 10;

/// What a number may be stated in terms of.
#[derive(Clone, Copy)]
enum Basis {
    /// A whole fraction of this, as a pixel is of the equator.
    Fraction(f64),
    /// A whole multiple of half of this, as a corner is of a pixel.
    Multiple(f64),
}

impl Basis {
    fn value(self, count: i64) -> f64 {
        match self {
            Self::Fraction(whole) => whole / count as f64,
            Self::Multiple(step) => count as f64 * (step / 2.0),
        }
    }

    fn count(self, value: f64) -> f64 {
        match self {
            Self::Fraction(whole) => whole / value,
            Self::Multiple(step) => value / (step / 2.0),
        }
    }
}

const PLAIN: Basis = Basis::Fraction(1.0);

/// The bodies that have codes 1 to 3. Their radii are part of the format.
fn coded_bodies() -> [Body; 3] {
    [Body::moon(), Body::earth(), Body::mars()]
}

/// The equator's length in the map's likely unit, from stored fields alone so that no table can change it.
fn equator(crs: &Crs) -> Basis {
    Basis::Fraction(match (&crs.origin, &crs.kind, &crs.body) {
        (Origin::Fields, Kind::Projected(..), Some(body)) => std::f64::consts::TAU * body.equatorial_radius,
        _ => 360.0,
    })
}

fn decimal(mantissa: i64, places: u64) -> f64 {
    mantissa as f64 / 10u64.pow(places as u32) as f64
}

fn string(text: &str) -> Vec<u8> {
    [&varint(text.len() as u64), text.as_bytes()].concat()
}

/// The shortest form that gives back exactly the same bits.
fn number(value: f64, basis: Basis) -> Vec<u8> {
    let whole = |value: f64| (value.abs() < 1e15).then(|| value.round() as i64);
    let decimals = (0..=16).filter_map(|places| {
        let mantissa = whole(value * 10u64.pow(places as u32) as f64)?;
        let code = if places == 0 { zigzag(mantissa) << 2 } else { (zigzag(mantissa) << 4 | (places - 1)) << 2 | 1 };
        (decimal(mantissa, places).to_bits() == value.to_bits()).then(|| varint(code))
    });
    let relative = whole(basis.count(value)).filter(|&count| basis.value(count).is_finite()).map(|count| {
        let residue = value.to_bits().wrapping_sub(basis.value(count).to_bits()) as i64;
        [varint(zigzag(count) << 2 | 2), varint(zigzag(residue))].concat()
    });
    let plain = [&[3][..], &value.to_le_bytes()].concat();
    decimals.chain(relative).chain([plain]).min_by_key(Vec::len).unwrap_or_default()
}

struct Reader<'a, 'b>(&'a mut &'b [u8]);

fn damaged() -> Error {
    Error::invalid("the georeference is cut short or damaged")
}

impl<'b> Reader<'_, 'b> {
    fn take(&mut self, count: u64) -> Result<&'b [u8]> {
        usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).ok_or_else(damaged)
    }

    fn varint(&mut self) -> Result<u64> {
        varint::take(self.0).ok_or_else(damaged)
    }

    fn code(&mut self) -> Result<u16> {
        self.varint()?.try_into().map_err(|_| damaged())
    }

    fn string(&mut self) -> Result<&'b str> {
        let length = self.varint()?;
        str::from_utf8(self.take(length)?).map_err(|_| damaged())
    }

    fn number(&mut self, basis: Basis) -> Result<f64> {
        let code = self.varint()?;
        Ok(match (code & 3, code >> 2) {
            (0, rest) => unzigzag(rest) as f64,
            (1, rest) => decimal(unzigzag(rest >> 4), (rest & 15) + 1),
            (2, rest) => {
                let near = basis.value(unzigzag(rest)).to_bits();
                f64::from_bits(near.wrapping_add_signed(unzigzag(self.varint()?)))
            }
            (_, 0) => f64::from_le_bytes(self.take(8)?.try_into().map_err(|_| damaged())?),
            _ => return Err(damaged()),
        })
    }

    /// A system that is given by its fields.
    fn fields(&mut self, system: u8, body: u8) -> Result<Crs> {
        let body = match body {
            0 => None,
            1..=3 => coded_bodies().into_iter().nth(usize::from(body) - 1),
            4 | 5 => {
                let (name, a) = (self.string()?, self.number(PLAIN)?);
                Some(Body::new(Some(name), a, if body == 5 { self.number(PLAIN)? } else { a })?)
            }
            _ => return Err(damaged()),
        };
        let method =
            if system == 4 { self.code()? } else { [0, 0, EQUIRECTANGULAR, POLAR_STEREOGRAPHIC][usize::from(system)] };
        let (mask, mut parameters) = (self.varint()?, Parameters::default());
        for bit in (0..parameters.0.len()).filter(|bit| mask >> bit & 1 == 1) {
            parameters.0[bit] = self.number(PLAIN)?;
        }
        let unit = if mask & UNIT == 0 { 1.0 } else { self.number(PLAIN)? };
        let datum = if mask & DATUM == 0 { None } else { Some(self.code()?) };
        let crs = if system == 1 {
            Crs::geographic(body.ok_or_else(damaged)?)
        } else {
            Crs::projected(body, method, parameters)?
        };
        if mask >= 2 * DATUM || (system > 1 && crs.kind == Kind::Plane) {
            return Err(damaged());
        }
        Crs { datum, ..crs }.in_units(unit)
    }
}

/// Appends a system's fields. Returns its code and its body's.
fn put_fields(crs: &Crs, out: &mut Vec<u8>) -> [u8; 2] {
    let body = crs.body.as_ref().map_or(0, |body| {
        if let Some(index) = coded_bodies().iter().position(|coded| coded == body) {
            return index as u8 + 1;
        }
        let (a, b) = (body.equatorial_radius, body.polar_radius);
        let implied = Body::new(None, a, b).is_ok_and(|unnamed| unnamed.name == body.name);
        out.extend(string(if implied { "" } else { &body.name }));
        out.extend([a, b].iter().take(if a == b { 1 } else { 2 }).flat_map(|&radius| number(radius, PLAIN)));
        if a == b { 4 } else { 5 }
    });
    let usual = Parameters::default();
    let (system, parameters) = match &crs.kind {
        Kind::Plane => (0, &usual),
        Kind::Geographic => (1, &usual),
        Kind::Projected(method, parameters) if method.code == EQUIRECTANGULAR => (2, parameters),
        Kind::Projected(method, parameters) if method.code == POLAR_STEREOGRAPHIC => (3, parameters),
        Kind::Projected(method, parameters) => {
            out.extend(varint(method.code.into()));
            (4, parameters)
        }
    };
    let values = parameters.0.into_iter().zip(usual.0).chain([(crs.unit, 1.0)]);
    let stated: Vec<_> = values.enumerate().filter(|(_, (value, usual))| value != usual).collect();
    out.extend(varint(stated.iter().fold(crs.datum.map_or(0, |_| DATUM), |mask, (bit, _)| mask | 1 << bit)));
    out.extend(stated.iter().flat_map(|(_, (value, _))| number(*value, PLAIN)));
    out.extend(crs.datum.into_iter().flat_map(|code| varint(code.into())));
    [system, body]
}

impl Georef {
    /// Appends the georeference, losing nothing.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let lead = out.len();
        out.push(0);
        let [system, body] = match &self.crs.origin {
            Origin::Fields => put_fields(&self.crs, out),
            Origin::Epsg(code) => {
                out.extend(varint((*code).into()));
                [5, 0]
            }
            Origin::Text(text) => {
                out.extend(string(text));
                [6, 0]
            }
        };
        let shape = self.transform.map_or(0, |[x, dx, skew_x, y, skew_y, dy]| {
            let shape = if skew_x != 0.0 || skew_y != 0.0 { 3 } else { 1 + u8::from(dy != -dx) };
            let steps = &[dx, -dy, skew_x, skew_y][..1 << (shape - 1)];
            out.extend(steps.iter().flat_map(|&step| number(step, equator(&self.crs))));
            out.extend([number(x, Basis::Multiple(dx)), number(y, Basis::Multiple(-dy))].concat());
            shape
        });
        out[lead] = shape | system << 2 | body << 5;
    }

    /// Reads a georeference off the front of some bytes.
    pub(crate) fn decode(bytes: &mut &[u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        let lead = reader.take(1)?[0];
        let crs = match (lead >> 2 & 7, lead >> 5) {
            (system @ 0..=4, body) => reader.fields(system, body)?,
            (5, 0) => Crs::from_epsg(reader.code()?),
            (6, 0) => Crs::from_wkt(reader.string()?)?,
            _ => return Err(damaged()),
        };
        let shape = lead & 3;
        if shape == 0 {
            return Ok(Self { transform: None, crs });
        }
        let mut step = || reader.number(equator(&crs));
        let dx = step()?;
        let down = if shape > 1 { step()? } else { dx };
        let [skew_x, skew_y] = if shape > 2 { [step()?, step()?] } else { [0.0; 2] };
        let (x, y) = (reader.number(Basis::Multiple(dx))?, reader.number(Basis::Multiple(down))?);
        Self::new([x, dx, skew_x, y, skew_y, -down], crs)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::method::Parameter::*;
    use super::*;

    fn round_trip(georef: &Georef) -> Vec<u8> {
        let mut bytes = Vec::new();
        georef.encode(&mut bytes);
        let mut rest = &bytes[..];
        assert_eq!(&Georef::decode(&mut rest).unwrap(), georef);
        assert!(rest.is_empty() && (0..bytes.len()).all(|end| Georef::decode(&mut &bytes[..end]).is_err()));
        bytes
    }

    fn lunar(method: u16, latitude: f64) -> Crs {
        Crs::projected(Some(Body::moon()), method, Parameters::of(&[(Latitude, latitude)])).unwrap()
    }

    #[test]
    fn the_examples_of_the_specification_keep_their_bytes() {
        let hex = |transform, crs| {
            round_trip(&Georef::new(transform, crs).unwrap())
                .iter()
                .map(|byte| format!("{byte:02x} "))
                .collect::<String>()
        };
        let pixel = 118.450_587_594_333_91;
        let examples = [
            hex([75360.0, 5.0, 0.0, 39640.0, 0.0, -5.0], lunar(POLAR_STEREOGRAPHIC, -90.0)),
            hex([-697_555.510_343_032_4, pixel, 0.0, 394_322.006_101_537_6, 0.0, -pixel], lunar(EQUIRECTANGULAR, 0.0)),
            hex([365_190.0, 30.0, 0.0, 4_026_630.0, 0.0, -30.0], Crs::from_epsg(32612)),
            hex([0.0, 0.25, 0.0, 90.0, 0.0, -0.25], Crs::geographic(Body::mars())),
        ];
        let specification = include_str!("../../../docs/ltin-georeference.md");
        assert!(examples.iter().all(|bytes| specification.contains(&format!("`{}`", bytes.trim()))), "{examples:#?}");
        assert_eq!(round_trip(&Georef::default()), [0, 0]);
    }

    fn systems() -> Vec<Crs> {
        let mollweide =
            "PROJCS[\"m\",GEOGCS[\"g\",DATUM[\"d\",SPHEROID[\"Ceres\",470000,0]]],PROJECTION[\"Mollweide\"]]";
        let conic = Parameters::of(&[(Parallel1, 29.5), (Parallel2, 45.1), (Longitude, -96.0), (Easting, 1e6 / 3.0)]);
        let feet = Crs::projected(Some(Body::earth()), 11, conic).unwrap().in_units(1200.0 / 3937.0).unwrap();
        let bodies = [(Some("VESTA"), 285e3, 229e3), (None, 1000.5, 1000.5), (None, 3_396_000.0, 3_396_000.0)];
        let mut all = vec![Crs::default(), Crs::from_epsg(4326), Crs::from_epsg(1), mollweide.parse().unwrap()];
        all.extend(bodies.map(|(name, a, b)| Crs::geographic(Body::new(name, a, b).unwrap())));
        all.extend([Crs { datum: Some(4269), ..feet }, lunar(24, 0.0), lunar(POLAR_STEREOGRAPHIC, 71.0)]);
        all
    }

    fn value() -> impl Strategy<Value = f64> {
        let decimals = (-99_999..99_999i64, 0..9u64).prop_map(|(mantissa, places)| decimal(mantissa, places));
        prop_oneof![Just(0.0), decimals, -1e7..1e7, (1..99_999).prop_map(|count| 360.0 / f64::from(count))]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_georeference_comes_back_exactly(t in [value(), value(), value(), value(), value(), value()], crs in proptest::sample::select(systems())) {
            for transform in [t, [t[0], t[1], 0.0, t[3], 0.0, t[5]], [7.0 * t[1], t[1], 0.0, t[3], 0.0, -t[1]]] {
                round_trip(&Georef::new(transform, crs.clone()).unwrap_or(Georef { transform: None, crs: crs.clone() }));
            }
        }

        #[test]
        fn any_bytes_are_refused_or_mean_something_that_can_be_stored(bytes in proptest::collection::vec(prop_oneof![any::<u8>(), 0..8u8], 0..40)) {
            if let Ok(georef) = Georef::decode(&mut &bytes[..]) {
                round_trip(&georef);
            }
        }
    }
}
