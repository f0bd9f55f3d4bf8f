//! The table of flags as arguments of the command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use super::flags::{Asked, Field, Flags};

pub fn arguments(flags: &Flags) -> impl Iterator<Item = Arg> {
    let mut defaults = flags.defaults();
    flags.on_command_line().map(move |flag| {
        let mut help = flag.description.trim_end_matches('.').replace('`', "");
        if let Field::Seconds(field) = flag.field {
            help += &format!(" [default: {}]", field(&mut defaults).as_secs());
        }
        let argument = Arg::new(flag.long).long(flag.long).help(help).conflicts_with_all(flag.conflicts_with);
        match flag.field {
            Field::Switch(_) => argument.action(ArgAction::SetTrue),
            Field::Seconds(_) | Field::OptionalSeconds(_) => {
                argument.value_name("SECONDS").value_parser(seconds)
            }
            Field::Path(_) => argument.value_name("FILE").value_parser(value_parser!(PathBuf)),
        }
    })
}

/// A number of seconds, or a duration such as 5m.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse::<u32>() {
        return Ok(Duration::from_secs(seconds.into()));
    }
    let nanoseconds = text.parse::<crate::types::Duration>().ok().and_then(|time| time.0.try_into().ok());
    nanoseconds.map(Duration::from_nanos).ok_or("Give a number of seconds, or a duration such as 5m.")
}

/// What clap found for a command that has the `arguments` of a table.
pub struct Given(ArgMatches);

impl Given {
    pub fn read(&self, flags: &Flags) -> Asked {
        let mut asked = flags.defaults();
        for flag in flags.on_command_line() {
            match flag.field {
                Field::Switch(field) => {
                    if self.0.get_flag(flag.long) {
                        *field(&mut asked) = !flag.long.starts_with("no-");
                    }
                }
                Field::Seconds(field) => {
                    if let Some(time) = self.0.get_one(flag.long) {
                        *field(&mut asked) = *time;
                    }
                }
                Field::OptionalSeconds(field) => *field(&mut asked) = self.0.get_one(flag.long).copied(),
                Field::Path(field) => *field(&mut asked) = self.0.get_one(flag.long).cloned(),
            }
        }
        asked
    }
}

impl FromArgMatches for Given {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0 = matches.clone();
        Ok(())
    }
}

impl Args for Given {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::front::cli::{self, Cli};
    use crate::front::flags::{CONVERGE, LEAVE};

    fn asked(line: &str) -> Asked {
        match Cli::parse_from(line.split(' ')).command {
            Some(cli::Command::Converge(arguments)) => arguments.flags.read(&CONVERGE),
            Some(cli::Command::Leave(arguments)) => arguments.flags.read(&LEAVE),
            _ => panic!("{line} has no table of flags"),
        }
    }

    #[test]
    fn a_switch_starts_with_no_if_it_is_on_by_default() {
        for flags in [&CONVERGE, &LEAVE] {
            for flag in flags.rows {
                if let Field::Switch(field) = flag.field {
                    assert_eq!(*field(&mut flags.defaults()), flag.long.starts_with("no-"), "{}", flag.long);
                }
            }
        }
    }

    #[test]
    fn flags_reach_the_policy() {
        let usual = asked("kubejoin converge").converge().policy;
        assert!(usual.join && !usual.retry && usual.drain.is_none() && usual.join_timeout.is_none());

        let line = "kubejoin converge --no-join --retry --join-timeout 2m --health-period 0 --drain --force";
        let policy = asked(line).converge().policy;
        assert!(!policy.join && policy.retry && policy.health_period.is_zero());
        assert_eq!(policy.join_timeout, Some(Duration::from_secs(120)));
        assert!(policy.drain.is_some_and(|drain| drain.consent.unmanaged && !drain.consent.local_data));

        assert!(Cli::try_parse_from(["kubejoin", "converge", "--drain", "--no-restart"]).is_err());
    }

    #[test]
    fn a_drain_timeout_of_zero_is_no_limit() {
        let limit = |line| asked(line).leave().drain.map(|drain| drain.time_limit);
        assert_eq!(limit("kubejoin leave --yes"), Some(Some(Duration::from_secs(300))));
        assert_eq!(limit("kubejoin leave --yes --drain-timeout 0"), Some(None));
        assert_eq!(limit("kubejoin leave --yes --no-drain"), None);
    }
}
