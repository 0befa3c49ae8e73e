//! Interned items form tries on their hashes. So finding one takes no lock, and no table ever has to grow.

use once_cell::race::OnceRef;

pub(crate) type Link<T> = OnceRef<'static, T>;

/// Follows the digits of `route` from `link` to the item that `is_wanted`, and has it made if the way ends first.
#[inline(always)]
pub(crate) fn find_or_add<T, const FORKS: usize>(
    mut link: &'static Link<T>,
    mut route: usize,
    forks: impl Fn(&'static T) -> &'static [Link<T>; FORKS],
    is_wanted: impl Fn(&T) -> bool,
    make: impl Fn() -> &'static T,
) -> &'static T {
    loop {
        let item = link.get_or_init(&make);
        if is_wanted(item) {
            return item;
        }
        (link, route) = (&forks(item)[route % FORKS], route / FORKS);
    }
}
