//! Dates and times, and `strftime` in the C locale.

use web_time::SystemTime;

const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTHS: &str = "January February March April May June July August September October November December";
/// The years 1 to 9999, in seconds since 1970.
const SPAN: std::ops::Range<f64> = -62_135_596_800.0..253_402_300_800.0;

/// The items of Python's `struct_time`.
pub(crate) const FIELDS: [&str; 9] =
    ["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"];

pub(crate) struct Time {
    pub fields: [i64; 9],
    /// The seconds east of UTC and the zone's name, if they are known.
    zone: Option<(i64, String)>,
}

fn whole_seconds(seconds: Option<f64>) -> Result<i64, String> {
    let now = || SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let seconds = seconds.unwrap_or_else(now);
    if SPAN.contains(&seconds) {
        Ok(seconds.floor() as i64)
    } else {
        Err(format!("{seconds} is no time of the years 1 to 9999"))
    }
}

/// The seconds east of UTC, the zone's name, and whether it is summer time.
#[cfg(unix)]
fn local_zone(seconds: i64) -> Option<(i64, String, bool)> {
    // SAFETY: zeros are a valid `tm`. A call that succeeds leaves in `tm_zone` null, or a C string that outlives it.
    unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&(seconds as _), &raw mut local).as_ref()?;
        let name = std::ffi::CStr::from_ptr(local.tm_zone.as_ref().map(|_| local.tm_zone)?);
        Some((local.tm_gmtoff as _, name.to_string_lossy().into_owned(), local.tm_isdst > 0))
    }
}

#[cfg(not(unix))]
fn local_zone(_: i64) -> Option<(i64, String, bool)> {
    None
}

impl Time {
    /// `seconds` since 1970, or now.
    pub fn utc(seconds: Option<f64>) -> Result<Self, String> {
        Ok(Self::in_zone(whole_seconds(seconds)?, (0, "UTC".into(), false)))
    }

    pub fn local(seconds: Option<f64>) -> Result<Self, String> {
        let seconds = whole_seconds(seconds)?;
        Ok(Self::in_zone(seconds, local_zone(seconds).unwrap_or((0, "UTC".into(), false))))
    }

    fn in_zone(seconds: i64, (east, name, is_summer): (i64, String, bool)) -> Self {
        let (days, clock) = ((seconds + east).div_euclid(86_400), (seconds + east).rem_euclid(86_400));
        let start_of = |year: i64| {
            let past = year - 1;
            365 * past + past.div_euclid(4) - past.div_euclid(100) + past.div_euclid(400) - 719_162
        };
        let mut year = 1972 + (days * 400).div_euclid(146_097);
        while start_of(year) > days {
            year -= 1;
        }
        let (day_of_year, february) = (days - start_of(year) + 1, start_of(year + 1) - start_of(year) - 337);
        let (mut month, mut day) = (1, day_of_year);
        for length in [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30] {
            if day <= length {
                break;
            }
            (month, day) = (month + 1, day - length);
        }
        let (hour, minute, weekday) = (clock / 3600, clock / 60 % 60, (days + 3).rem_euclid(7));
        let fields = [year, month, day, hour, minute, clock % 60, weekday, day_of_year, is_summer.into()];
        Self { fields, zone: Some((east, name)) }
    }

    /// As in Python, a zero for the month or a day stands for the first.
    pub fn of_fields(mut fields: [i64; 9]) -> Result<Self, String> {
        let ranges = [(1, 9999), (0, 12), (0, 31), (0, 23), (0, 59), (0, 61), (0, i64::MAX), (0, 366)];
        for ((name, field), (least, most)) in FIELDS.into_iter().zip(fields).zip(ranges) {
            (least..=most).contains(&field).then_some(()).ok_or_else(|| format!("{name} cannot be {field}"))?;
        }
        [1, 2, 7].into_iter().for_each(|position| fields[position] = fields[position].max(1));
        fields[6] %= 7;
        Ok(Self { fields, zone: None })
    }

    pub fn format(&self, template: &str) -> Result<String, String> {
        let (mut text, mut rest) = (String::new(), template.chars());
        while let Some(character) = rest.next() {
            if character != '%' {
                text.push(character);
                continue;
            }
            let is_padded = !rest.as_str().starts_with('-');
            let code = rest.nth(usize::from(!is_padded)).ok_or("the format ends in `%`")?;
            text += &self.directive(code, is_padded)?;
        }
        Ok(text)
    }

    fn directive(&self, code: char, is_padded: bool) -> Result<String, String> {
        let [year, month, day, hour, minute, second, weekday, day_of_year, _] = self.fields;
        let (day_name, month_name) = (DAYS[weekday as usize], MONTHS.split(' ').nth(month as usize - 1).unwrap_or(""));
        let digits = |number: i64, width: usize| format!("{number:0width$}", width = if is_padded { width } else { 0 });
        let zone = || self.zone.as_ref().ok_or_else(|| format!("`%{code}` needs the time to be left out"));
        Ok(match code {
            'Y' => year.to_string(),
            'y' => digits(year % 100, 2),
            'm' => digits(month, 2),
            'd' => digits(day, 2),
            'e' if is_padded => format!("{day:2}"),
            'e' => day.to_string(),
            'H' => digits(hour, 2),
            'I' => digits((hour + 11) % 12 + 1, 2),
            'M' => digits(minute, 2),
            'S' => digits(second, 2),
            'j' => digits(day_of_year, 3),
            'U' => digits((day_of_year + 6 - (weekday + 1) % 7) / 7, 2),
            'W' => digits((day_of_year + 6 - weekday) / 7, 2),
            'u' => (weekday + 1).to_string(),
            'w' => ((weekday + 1) % 7).to_string(),
            'p' => if hour < 12 { "AM" } else { "PM" }.into(),
            'A' => day_name.into(),
            'a' => day_name[..3].into(),
            'B' => month_name.into(),
            'b' | 'h' => month_name[..3].into(),
            'c' => self.format("%a %b %e %T %Y")?,
            'x' | 'D' => self.format("%m/%d/%y")?,
            'X' | 'T' => self.format("%H:%M:%S")?,
            'F' => self.format("%Y-%m-%d")?,
            'R' => self.format("%H:%M")?,
            'z' => format!("{:+05}", zone()?.0 / 3600 * 100 + zone()?.0 / 60 % 60),
            'Z' => zone()?.1.clone(),
            '%' => "%".into(),
            _ => return Err(format!("`%{code}` is not implemented")),
        })
    }
}
