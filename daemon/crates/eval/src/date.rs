//! The game's calendar, which has no leap days.

use std::fmt;

use crate::{Fixed, Value};

/// Days since the start of year 0. The hour is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i64);

/// A date with its hour, which is 0 if it is not written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment {
    pub(crate) date: Date,
    pub(crate) hour: u8,
}

impl Moment {
    pub fn parse(text: &str) -> Option<Moment> {
        let (date, hour) = (Date::parse(text)?, text.trim().split(['.', '-']).nth(3));
        Some(Moment { date, hour: hour.and_then(|it| it.parse().ok()).unwrap_or(0) })
    }
}

impl From<Date> for Moment {
    fn from(date: Date) -> Moment {
        Moment { date, hour: 0 }
    }
}

const DAYS_BEFORE_MONTH: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];

impl Date {
    /// Reads `1936.1.1`, `1936.1.1.12` or `1936-01-01`.
    pub fn parse(text: &str) -> Option<Date> {
        let mut fields = text.trim().split(['.', '-']).map(|field| field.parse::<u16>().ok());
        let (year, month, day) = (fields.next()??, fields.next()??, fields.next()??);
        let before = DAYS_BEFORE_MONTH.get(usize::from(month).checked_sub(1)?)?;
        (1..=31).contains(&day).then(|| Date(i64::from(year) * 365 + before + i64::from(day) - 1))
    }

    pub(crate) fn value(self) -> Value {
        Value::Number(Fixed::whole(self.0))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, day) = (self.0.div_euclid(365), self.0.rem_euclid(365));
        let month = DAYS_BEFORE_MONTH.partition_point(|&before| before <= day);
        write!(formatter, "{year}.{month}.{}", day - DAYS_BEFORE_MONTH[month - 1] + 1)
    }
}
