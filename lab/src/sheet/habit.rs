//! A way of writing that a whole file follows, such as its decimal mark.

/// A spelling that has one meaning, or two of which the rest of the file must choose.
#[derive(Debug, Clone, PartialEq)]
pub enum Reading<T, Convention> {
    /// With the convention that it shows, if any.
    Sure(T, Option<Convention>),
    Either([(T, Convention); 2]),
}

/// What the cells have shown so far. The first reading of a file is also its survey, and the file
/// is read again only if a later cell overturns what an earlier one had to assume.
#[derive(Debug)]
pub struct Habit<C> {
    chosen: Option<C>,
    shown: Vec<C>,
    /// What had to be assumed before the file was read to its end.
    assumed: Vec<Option<C>>,
    is_surveyed: bool,
}

impl<C: Copy + PartialEq> Habit<C> {
    pub fn new(chosen: Option<C>) -> Self {
        Self {
            chosen,
            shown: Vec::new(),
            assumed: Vec::new(),
            is_surveyed: false,
        }
    }

    fn settled(&self, usual: Option<C>) -> Option<C> {
        self.chosen.or(match self.shown[..] {
            [] => usual,
            [only] => Some(only),
            _ => None,
        })
    }

    /// `usual` holds unless the file shows otherwise. None if the whole file leaves it open.
    pub fn choose<T>(&mut self, reading: Reading<T, C>, usual: Option<C>) -> Option<T> {
        match reading {
            Reading::Sure(value, shown) => {
                if let Some(shown) = shown
                    && !self.shown.contains(&shown)
                {
                    self.shown.push(shown);
                }
                Some(value)
            }
            Reading::Either([(first, _), (second, of_second)]) => {
                let settled = self.settled(usual);
                self.assume(settled);

                match settled {
                    Some(convention) if convention == of_second => Some(second),
                    None if self.is_surveyed => None,
                    _ => Some(first),
                }
            }
        }
    }

    fn assume(&mut self, convention: Option<C>) {
        if !self.assumed.contains(&convention) {
            self.assumed.push(convention);
        }
    }

    /// Asks for a second reading, if this is the first. True if it is.
    pub fn doubt(&mut self) -> bool {
        self.assume(None);
        !self.is_surveyed
    }

    /// Call it after the first reading. False if the file must be read again.
    pub fn end_survey(&mut self) -> bool {
        self.is_surveyed = true;
        self.assumed
            .iter()
            .all(|assumed| assumed.is_some() && *assumed == self.settled(*assumed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EITHER: Reading<u8, char> = Reading::Either([(1, 'a'), (2, 'b')]);

    fn showing(convention: char) -> Reading<u8, char> {
        Reading::Sure(0, Some(convention))
    }

    #[test]
    fn a_later_cell_that_overturns_a_guess_asks_for_a_second_reading() {
        let mut habit = Habit::new(None);
        assert_eq!(habit.choose(EITHER, Some('a')), Some(1));
        habit.choose(showing('b'), None);

        assert!(!habit.end_survey());
        assert_eq!(habit.choose(EITHER, Some('a')), Some(2));
    }

    #[test]
    fn a_file_that_shows_both_conventions_settles_nothing() {
        let mut habit = Habit::new(None);
        habit.choose(showing('a'), None);
        habit.choose(showing('b'), None);
        habit.end_survey();

        assert_eq!(habit.choose(EITHER, Some('a')), None);
    }

    #[test]
    fn the_users_choice_wins_and_needs_no_second_reading() {
        let mut habit = Habit::new(Some('b'));
        habit.choose(showing('a'), None);

        assert_eq!(habit.choose(EITHER, None), Some(2));
        assert!(habit.end_survey());
    }
}
