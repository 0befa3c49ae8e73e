use usdlook_shader::Problem;
use usdlook_texture::TextureError;

/// A pixel takes about 60 bytes while it is drawn, so this many take 4 GB.
pub(crate) const MAX_PIXELS: u64 = 8192 * 8192;

/// Why no picture could be made at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    #[error(
        "no GPU or software renderer was found; install a GPU driver, or Mesa: `apt install mesa-vulkan-drivers \
         libvulkan1 libegl1 libgl1-mesa-dri` on Debian and Ubuntu, `dnf install mesa-vulkan-drivers` on Fedora"
    )]
    NoAdapter,
    #[error(
        "cannot draw a picture of {width}×{height}: each side must be between 1 and {limit} on this device, with at most {MAX_PIXELS} pixels in all"
    )]
    Size { width: u32, height: u32, limit: u32 },
    #[error("a loop in `{shader}` does not end within the limit of {limit} iterations for one vertex or pixel")]
    LoopLimit { shader: String, limit: u32 },
    #[error("the GPU device was lost: {0}")]
    DeviceLost(String),
    #[error("the GPU is out of memory")]
    OutOfMemory,
    #[error("the GPU refused the work: {0}")]
    Refused(String),
    #[error("cannot encode the picture: {0}")]
    Encoding(String),
}

/// Why one look is drawn in the error pattern.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LookError {
    #[error("{}", .0.diagnostic.message)]
    Shader(Box<Problem>),
    #[error("{0}")]
    Texture(TextureError),
    #[error("cannot use the texture `{texture}`: {reason}")]
    Upload { texture: String, reason: String },
    /// This device refuses it.
    #[error("`{shader}` cannot be drawn: {reason}")]
    Unsupported { shader: String, reason: String },
}

impl From<Box<Problem>> for LookError {
    fn from(problem: Box<Problem>) -> Self {
        Self::Shader(problem)
    }
}
