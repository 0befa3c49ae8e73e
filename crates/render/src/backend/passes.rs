//! The passes of one frame: shadow maps, translucent layers, the picture, and its presentation.

use super::draw::{Seen, in_sight};
use super::lighting::{ShadowPass, Views};
use super::present::Targets;
use super::sight::Sight;
use super::{Frame, Renderer};
use crate::Camera;

/// All that the shadow maps were drawn from, besides the scene and its materials.
#[derive(PartialEq)]
pub(super) struct ShadowState {
    cameras: Vec<Camera>,
    /// The view and the time, if a shader that may read them shapes its own shadow.
    moment: Option<(Camera, [u32; 2], f32)>,
}

/// What the last frame took.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    pub triangles: usize,
    pub shadow_passes: usize,
    pub shadow_draws: usize,
}

impl Renderer {
    pub(super) fn submit(&mut self, frame: &Frame, target: &wgpu::Texture) {
        let conditions = self.batches.pipelines.conditions;
        let size = conditions.drawn_size([target.width(), target.height()]);
        let views = self.lighting.prepare(&frame.camera, size, &self.engine, frame.seconds, self.batches.layer_count());
        if (self.engine.seconds, self.engine.shadow_distance) != (frame.seconds, views.shadow_distance) {
            (self.engine.seconds, self.engine.shadow_distance) = (frame.seconds, views.shadow_distance);
            self.engine_changed();
        }
        let mut moment = None;
        for material in &mut self.batches.materials {
            if material.effect.interface.shapes_its_shadow() && !material.effect.interface.blends {
                moment = Some((frame.camera, size, frame.seconds));
                if material.stale {
                    self.shadows_drawn = None;
                }
            }
            material.refresh(&self.gpu, &self.engine);
        }
        self.batches.sort_instances(-frame.camera.transform.z_axis);

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.start_loop_report(&mut encoder, &views.layers[0]);
        self.effort = Effort::default();
        let cameras = views.shadows.iter().flat_map(|pass| &pass.views).map(|(view, _)| view.camera).collect();
        let state = Some(ShadowState { cameras, moment });
        if self.shadows_drawn != state {
            for pass in &views.shadows {
                self.effort.shadow_draws += self.draw_shadow_map(&mut encoder, pass);
                self.effort.shadow_passes += 1;
            }
            self.shadows_drawn = state;
        }

        let targets = self.presenter.targets(size, conditions.samples(), &self.lighting.backdrop);
        self.try_fragment_loops(&mut encoder, &targets, size, &views.layers[0]);
        let seen = in_sight(&self.gpu, &self.batches.draws, &Sight::new(&frame.camera, size));
        self.effort.triangles = seen.iter().map(Seen::triangles).sum();
        self.draw_picture(&mut encoder, &seen, &targets, &views);

        let view = target.create_view(&Default::default());
        let mut pass = self.begin(&mut encoder, &[Some(attachment(&view, None))], None, &views.layers[0]);
        self.presenter.present(&mut pass, target, frame, &self.lighting);
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Gives the number of draws that it took.
    fn draw_shadow_map(&self, encoder: &mut wgpu::CommandEncoder, shadow: &ShadowPass) -> usize {
        let mut pass = self.begin(encoder, &[], Some((&shadow.map, wgpu::StoreOp::Store)), &shadow.views[0].1);
        let mut count = 0;
        for (view, group) in &shadow.views {
            let ([left, top], side) = (view.corner, view.side as f32);
            pass.set_viewport(left as f32, top as f32, side, side, 0.0, 1.0);
            pass.set_bind_group(0, group, &[]);
            for seen in in_sight(&self.gpu, &self.batches.draws, &Sight::new(&view.camera, [view.side; 2])) {
                if let Some(pipeline) = &seen.draw.shadow {
                    seen.record(&mut pass, pipeline);
                    count += 1;
                }
            }
        }
        count
    }

    fn draw_picture(&self, encoder: &mut wgpu::CommandEncoder, seen: &[Seen], targets: &Targets, views: &Views) {
        let (opaque, blended) = seen.split_at(seen.partition_point(|seen| !seen.draw.blends));
        let regions = self.lighting.layers.peel(encoder, targets.size, |encoder, layer, region, [target, depth]| {
            let depth = Some((depth, wgpu::StoreOp::Discard));
            let ops =
                wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), store: wgpu::StoreOp::Store };
            let color = wgpu::RenderPassColorAttachment { ops, ..attachment(target, None) };
            let mut pass = self.begin(encoder, &[Some(color)], depth, &views.layers[layer]);
            region.confine(&mut pass);
            for seen in blended {
                if let Some(pipeline) = &seen.draw.peel {
                    seen.record(&mut pass, pipeline);
                }
            }
        });

        let color = Some(attachment(&targets.color, targets.resolved.as_ref()));
        let mut pass = self.begin(encoder, &[color], Some((&targets.depth, wgpu::StoreOp::Discard)), &views.layers[0]);
        for seen in opaque {
            seen.record(&mut pass, &seen.draw.color);
        }
        for (layer, region) in regions.iter().enumerate().rev() {
            region.confine(&mut pass);
            pass.set_bind_group(0, &views.layers[layer], &[]);
            for seen in blended {
                // What cannot keep to a layer is drawn whole, with the nearest.
                if seen.draw.peel.is_some() || layer == 0 {
                    seen.record(&mut pass, &seen.draw.color);
                }
            }
        }
    }

    pub(super) fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        color_attachments: &[Option<wgpu::RenderPassColorAttachment>],
        depth: Option<(&wgpu::TextureView, wgpu::StoreOp)>,
        view_group: &wgpu::BindGroup,
    ) -> wgpu::RenderPass<'e> {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            depth_stencil_attachment: depth.map(|(view, store)| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, view_group, &[]);
        if let Some(report) = self.batches.pipelines.loop_report() {
            report.bind(&mut pass);
        }
        pass.set_vertex_buffer(1, self.zeros.slice(..));
        pass
    }
}

/// Cleared to black with the whole background showing.
pub(super) fn attachment<'a>(
    view: &'a wgpu::TextureView,
    resolve_target: Option<&'a wgpu::TextureView>,
) -> wgpu::RenderPassColorAttachment<'a> {
    let store = if resolve_target.is_some() { wgpu::StoreOp::Discard } else { wgpu::StoreOp::Store };
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops }
}
