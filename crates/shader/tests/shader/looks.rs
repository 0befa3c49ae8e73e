use usdlook_shader::{Look, ParamValue};

use crate::material;

fn words(block: &[u8]) -> Vec<u32> {
    block.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

#[test]
fn values_land_at_their_offsets_and_misfits_nowhere() {
    let shader = material(
        "//!@default b 7\n//!@engine time",
        "a: u32, b: u32, c: i32, time: f32, @size(496) d: u32, clipped: u32",
    );
    let look = Look::new(shader)
        .with_value("a", ParamValue::Vec4([1.0; 4]))
        .with_value("c", ParamValue::I32(-1))
        .with_value("time", ParamValue::F32(9.0))
        .with_value("clipped", ParamValue::U32(5))
        .with_value("unknown", ParamValue::U32(5));
    let packed = words(&look.pack(|_| None));
    assert_eq!(packed[..3], [0, 7, u32::MAX]);
    assert!(packed[3..].iter().all(|&word| word == 0));
    assert_eq!(words(&look.pack(|_| Some(ParamValue::F32(2.0))))[3], 2f32.to_bits());
}

#[test]
fn keys_round_and_leave_out_what_is_no_part_of_a_look() {
    let base = Look::new(material("//!@engine time", "a: f32, time: f32"));
    let key = |a| base.clone().with_value("a", ParamValue::F32(a)).key();
    assert_eq!(key(0.5), key(0.50002));
    assert_ne!(key(0.5), key(0.5002));
    assert_ne!(key(0.00001), key(0.00004));
    assert_ne!(key(-1.23e-9), key(-1.24e-9));
    assert_ne!(key(1e-5), key(1e-6));
    assert_ne!(key(f32::MIN_POSITIVE), key(0.0));
    assert_eq!(key(1.23e-9), key(1.2301e-9));
    assert_eq!(key(0.099999), key(0.1));
    assert_eq!(key(-0.0), base.key());
    assert_ne!(key(1e20), key(1e21));
    assert_eq!(base.clone().with_value("time", ParamValue::F32(3.0)).key(), base.key());

    let live = Look { live: ["a".into()].into(), ..base.clone() };
    assert_eq!(live.clone().with_value("a", ParamValue::F32(0.7)).key(), live.key());
    assert_ne!(live.key(), base.key());
}
