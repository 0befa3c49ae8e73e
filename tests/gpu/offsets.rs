use std::fmt::Write;

use usdlook_shader::{BLOCK_SIZE, FieldType};

use crate::rig::{self, SIZE};

crate::tests![a_shader_reads_back_every_field_of_random_structs];

/// Each field is shown in a pixel of its own, so the GPU's compiler, not ours, decides where it is read from.
fn a_shader_reads_back_every_field_of_random_structs() {
    let types = [FieldType::F32, FieldType::I32, FieldType::U32, FieldType::Vec2, FieldType::Vec3, FieldType::Vec4];
    let mut state = 1_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    };
    let mut renderer = rig::renderer();
    let mut clipped = 0;
    for _ in 0..24 {
        let fields: Vec<FieldType> = (0..1 + random(60)).map(|_| types[random(types.len())]).collect();
        let (mut members, mut shown) = (String::new(), String::new());
        for (index, ty) in fields.iter().enumerate() {
            let attribute = ["", "", "", "", "@align(32)", "@size(20)"][random(6)];
            write!(members, "{attribute} f{index}: {ty},").unwrap();
            let padding = ", 0.0".repeat(4 - ty.components());
            let value = if ty.is_integer() { format!("f32(material.f{index})") } else { format!("material.f{index}") };
            write!(shown, "vec4f({value}{padding}),").unwrap();
        }
        // Two pixels to a field, as alpha cannot carry the fourth component.
        let pixel = format!("(u32(in.position.y) * {SIZE} + u32(in.position.x))");
        let field = format!("array({shown})[{pixel} / 2 % {}]", fields.len());
        let mut look = rig::unlit("", &members, &format!("select({field}.xyz, {field}.www, {pixel} % 2 == 1)"));

        let expected =
            |index: usize| (0..fields[index].components()).map(|c| (4 * index + c + 1) as f64).collect::<Vec<_>>();
        look.values =
            (0..).zip(&fields).map(|(index, ty)| (format!("f{index}"), ty.value(&expected(index)).unwrap())).collect();
        let pixels = rig::draw(&mut renderer, &rig::scene(rig::square(2.0), look.clone())).0;
        for (index, field) in look.fields().iter().enumerate() {
            let read = pixels[2 * index].with_w(pixels[2 * index + 1].x).as_dvec4().to_array();
            let fits = (field.offset + field.ty.size()) as usize <= BLOCK_SIZE;
            let wanted = if fits { expected(index) } else { vec![0.0; field.ty.components()] };
            assert_eq!(read[..wanted.len()], wanted, "f{index} of {members}");
            clipped += usize::from(!fits);
        }
    }
    assert!(clipped > 0, "no struct overflowed the block");
}
