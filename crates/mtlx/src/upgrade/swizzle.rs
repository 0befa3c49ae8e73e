//! The `swizzle` nodes and `channels` attributes of 1.38, which 1.39 spells with other nodes.

use crate::node_def::MULTI_OUTPUT;
use crate::tree::{ElementId, Tree};

/// What takes the place of a swizzle whose input is connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Replacement {
    /// It reads no channel.
    Constant,
    /// With the `index`, if the channel is a valid one.
    Extract(Option<usize>),
    Convert,
    /// A `combine` that takes a float in several channels.
    Combine,
    SeparateAndCombine,
}

pub(super) fn channel_count(ty: &str) -> Option<usize> {
    match ty {
        "float" => Some(1),
        "vector2" => Some(2),
        "color3" | "vector3" => Some(3),
        "color4" | "vector4" => Some(4),
        _ => None,
    }
}

fn channel_index(channel: char) -> Option<usize> {
    "rgba".find(channel).or_else(|| "xyzw".find(channel))
}

fn constant_channel(channel: Option<char>) -> Option<&'static str> {
    match channel? {
        '0' => Some("0"),
        '1' => Some("1"),
        _ => None,
    }
}

/// `None` for types that a swizzle never had.
fn replacement(from: &str, to: &str, channels: &str) -> Option<Replacement> {
    let (from_count, to_count) = (channel_count(from)?, channel_count(to)?);
    let keeps_order = matches!(
        (channels, from_count),
        ("rgb" | "xyz", 3 | 4) | ("rgba" | "xyzw", 4) | ("rr" | "rrr" | "xx" | "xxx", 1)
    );
    Some(if (0..to_count).all(|place| constant_channel(channels.chars().nth(place)).is_some()) {
        Replacement::Constant
    } else if to_count == 1 {
        Replacement::Extract(channels.chars().next().and_then(channel_index))
    } else if from != to && keeps_order {
        Replacement::Convert
    } else if from_count == 1 {
        Replacement::Combine
    } else {
        Replacement::SeparateAndCombine
    })
}

/// Puts a swizzle node before a port that has `channels`.
pub(super) fn make_node_of_channels(tree: &mut Tree, port: ElementId) {
    let (Some(channels), Some(owner)) = (tree[port].get("channels"), tree[port].parent()) else { return };
    let ty = tree[port].type_name();
    let upstream = tree.upstream_node(port).map(|node| tree[node].type_name());
    let from = match (upstream, channels) {
        (Some(known), _) if !matches!(known, "" | MULTI_OUTPUT) => known,
        (_, "xx" | "xxx" | "xxxx") => "float",
        (_, "xyz" | "x" | "y" | "z") => "vector3",
        (_, "rgba" | "a") => "color4",
        _ if ty == "color3" => "color4",
        _ => "color3",
    };
    tree[port].remove("channels");
    if from == "float" && ty == "float" {
        return;
    }
    let swizzle = tree.add_node(port, "swizzle", "swizzle", ty);
    tree.move_before(swizzle, if tree.is_graph(owner) { port } else { owner });
    let input = tree.copy_port(port, swizzle, "in");
    tree[input].set("type", from);
    tree.set_input(swizzle, "channels", "string", channels);
    tree.connect(port, swizzle);
    tree[port].remove("output");
}

pub(super) fn replace_node(tree: &mut Tree, node: ElementId) {
    let (input, to) = (tree.input(node, "in"), tree[node].type_name());
    let from = input.map_or("float", |input| tree[input].type_name());
    let channels = tree.input(node, "channels").and_then(|input| tree[input].get("value")).unwrap_or_default();
    let Some(replacement) = replacement(from, to, channels) else { return };
    tree.remove_child(node, "channels");
    let is_linked = |&input: &ElementId| tree[input].link_span().is_some();
    if let Some(input) = input.filter(is_linked) {
        tree[input].remove("value");
    }
    let Some(input) = input.filter(|&input| tree[input].attribute("value").is_none()) else {
        return make_constant(tree, node, channels);
    };
    match replacement {
        Replacement::Constant => make_constant(tree, node, channels),
        Replacement::Extract(index) => {
            tree.change_node(node, "extract", format!("ND_extract_{from}"));
            if let Some(index) = index {
                tree.set_input(node, "index", "integer", ["0", "1", "2", "3"][index]);
            }
        }
        Replacement::Convert => tree.change_node(node, "convert", format!("ND_convert_{from}_{to}")),
        Replacement::Combine => make_combine(tree, node, input, channels, None),
        Replacement::SeparateAndCombine => {
            let category = tree.keep(format!("separate{}", channel_count(from).unwrap_or_default()));
            let separate = tree.add_node(node, category, "separate", MULTI_OUTPUT);
            tree.move_before(separate, node);
            tree.copy_port(input, separate, "in");
            make_combine(tree, node, input, channels, Some(separate));
        }
    }
}

fn make_constant(tree: &mut Tree, node: ElementId, channels: &str) {
    let ty = tree[node].type_name();
    let written = tree.remove_child(node, "in").and_then(|input| tree[input].get("value")).unwrap_or("0");
    let numbers: Vec<&str> = written.split([',', ' ']).filter(|number| !number.is_empty()).collect();
    let number_at = |place| {
        let channel = channels.chars().nth(place);
        let picked = channel.and_then(channel_index).and_then(|index| numbers.get(index).copied());
        picked.or(constant_channel(channel)).or(numbers.first().copied()).unwrap_or("0")
    };
    let picked: Vec<&str> = (0..channel_count(ty).unwrap_or_default()).map(number_at).collect();
    tree.change_node(node, "constant", format!("ND_constant_{ty}"));
    tree.set_input(node, "value", ty, tree.keep(picked.join(", ")));
}

/// The channels come from `separate`, or without one from the float that feeds `input`.
fn make_combine(tree: &mut Tree, node: ElementId, input: ElementId, channels: &str, separate: Option<ElementId>) {
    let ty = tree[node].type_name();
    let count = channel_count(ty).unwrap_or_default();
    tree.change_node(node, tree.keep(format!("combine{count}")), format!("ND_combine{count}_{ty}"));
    let first_channel = if tree[input].type_name().starts_with("color") { 'r' } else { 'x' };
    for (place, name) in ["in1", "in2", "in3", "in4"].into_iter().enumerate().take(count) {
        let channel = channels.chars().nth(place);
        match (constant_channel(channel), separate) {
            (Some(number), _) => tree.set_input(node, name, "float", number),
            (None, None) => _ = tree.copy_port(input, node, name),
            (None, Some(separate)) => {
                let channel = channel.filter(|&channel| channel_index(channel).is_some()).unwrap_or(first_channel);
                let (port, output) = (tree.connect_input(node, name, "float", separate), format!("out{channel}"));
                let output = tree.keep(output);
                tree[port].set("output", output);
            }
        }
    }
    tree.remove(input);
}
