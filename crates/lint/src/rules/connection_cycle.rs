use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use usdlook_material::is_container;

use super::prelude::*;

pub(crate) static RULE: Rule = Rule {
    name: "connection-cycle",
    group: Group::Materials,
    profile: Profile::Default,
    severity: Severity::Error,
    summary: "A network that feeds itself",
    explanation: "\
A node whose result leads back to one of its own inputs has no value. Renderers drop the material, or hang. The
finding is at the connection that closes the loop.",
    fix: None,
    checks: &[Check::Network(check)],
};

/// A Shader is one vertex, since each of its outputs depends on all its inputs. A container's ports are separate.
type Vertex = (Path, Option<Token>);

fn vertex(port: Property) -> Vertex {
    (port.prim.path(), is_container(port.prim).then(|| port.name()))
}

fn check<'s>(context: &Context<'s>, connections: &[Connection<'s>]) {
    let mut leaving: FxHashMap<Vertex, SmallVec<[(&Connection, Vertex); 2]>> = FxHashMap::default();
    leaving.reserve(connections.len());
    let mut starts = Vec::with_capacity(connections.len());
    for connection in connections {
        // Reading a Shader's input is a fault of its own, and no dependency on that Shader.
        let Some(source) =
            connection.source.filter(|source| is_container(source.prim) || source.name().starts_with("outputs:"))
        else {
            continue;
        };
        let sink = vertex(connection.sink);
        starts.push(sink);
        leaving.entry(sink).or_default().push((connection, vertex(source)));
    }
    let mut on_path: FxHashMap<Vertex, bool> = FxHashMap::default();
    on_path.reserve(2 * starts.len());
    for start in starts {
        let mut path = SmallVec::<[(Vertex, usize); 8]>::new();
        if !on_path.contains_key(&start) {
            path.push((start, 0));
        }
        while let Some((here, followed)) = path.pop() {
            let next = leaving.get(&here).and_then(|edges| edges.get(followed));
            on_path.insert(here, next.is_some());
            let Some(&(connection, there)) = next else { continue };
            path.push((here, followed + 1));
            match on_path.get(&there) {
                None => path.push((there, 0)),
                Some(false) => {}
                Some(true) => {
                    let message = format!("`{}` depends on its own result", connection.sink.name());
                    context.report(
                        RULE.at_target(connection.sink.prim, connection.target, message).label("closes a loop"),
                    );
                }
            }
        }
    }
}
