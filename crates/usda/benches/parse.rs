use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use usdlook_diagnostic::SourceFile;

/// Many small prims, as in a set.
fn prims(count: usize) -> String {
    let prim = |index| {
        format!(
            "def Mesh \"P{index}\" (\n    prepend apiSchemas = [\"MaterialBindingAPI\"]\n)\n{{\n    \
             int[] faceVertexCounts = [4]\n    point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]\n    \
             rel material:binding = </Looks/M{}>\n}}\n",
            index / 10
        )
    };
    (0..count).map(prim).collect()
}

/// One dense mesh.
fn arrays(count: usize) -> String {
    let number = |index: usize| (index * 7919 % 100_003) as f32 / 1009.0;
    let points: Vec<_> =
        (0..count).map(|at| format!("({}, {}, {})", number(at), -number(at + 1), number(at + 2))).collect();
    let indices: Vec<_> = (0..count * 4).map(|at| (at * 7919 % count).to_string()).collect();
    format!(
        "def Mesh \"M\" {{\npoint3f[] points = [{}]\nint[] indices = [{}]\n}}\n",
        points.join(", "),
        indices.join(", ")
    )
}

fn properties(count: usize) -> String {
    format!("def \"A\" {{\n{}}}\n", (0..count).map(|index| format!("float x{index} = 1\n")).collect::<String>())
}

fn parse(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("parse");
    for (name, make) in [("prims", prims as fn(_) -> _), ("arrays", arrays), ("properties", properties)] {
        for count in [10_000, 100_000] {
            let file = SourceFile::new("bench.usda", format!("#usda 1.0\n{}", make(count)));
            group.throughput(Throughput::Bytes(file.text().len() as u64));
            group.bench_function(format!("{name}/{count}"), |bencher| {
                bencher.iter_with_large_drop(|| {
                    let parsed = usdlook_usda::parse(&file);
                    assert!(parsed.errors.is_empty());
                    parsed
                });
            });
        }
    }
}

criterion_group! { name = benches; config = Criterion::default().sample_size(10); targets = parse }
criterion_main!(benches);
