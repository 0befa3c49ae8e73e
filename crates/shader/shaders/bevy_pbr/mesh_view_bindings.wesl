@publish import usdlook::view::{globals, view};
