use super::{Frame, Renderer};
use crate::{Picture, PictureFormat, RenderError};

impl Renderer {
    /// Draws one frame and waits for its pixels.
    pub fn picture(
        &mut self,
        frame: &Frame,
        [width, height]: [u32; 2],
        format: PictureFormat,
    ) -> Result<Picture, RenderError> {
        let gpu = self.gpu.clone();
        let (texture_format, pixel_bytes) = match format {
            PictureFormat::Png => (wgpu::TextureFormat::Rgba8Unorm, 4),
            PictureFormat::Exr => (wgpu::TextureFormat::Rgba16Float, 8),
        };
        let target = gpu.target([width, height], texture_format)?;
        let row_bytes = (width * pixel_bytes).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer =
            gpu.guarded(|| gpu.buffer(wgpu::BufferUsages::MAP_READ, u64::from(row_bytes) * u64::from(height)))?;
        self.draw(frame, &target)?;
        gpu.guarded(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let layout =
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None };
            encoder.copy_texture_to_buffer(
                target.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                target.size(),
            );
            gpu.queue.submit([encoder.finish()]);
            // A failure to map shows below, as a buffer that cannot be read.
            buffer.map_async(wgpu::MapMode::Read, .., drop);
        })?;
        gpu.wait()?;
        let mapped = buffer.get_mapped_range(..).map_err(|error| RenderError::DeviceLost(error.to_string()))?;
        let rows: Vec<&[u8]> =
            mapped.chunks_exact(row_bytes as usize).map(|row| &row[..(width * pixel_bytes) as usize]).collect();
        Ok(Picture { width, height, format, bytes: rows.concat() })
    }
}
