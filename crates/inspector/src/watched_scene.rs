//! A scene that is opened to be shown, with a record of the files to watch.

use std::path::Path;
use std::sync::Arc;

use usdlook_project::config::Settings;
use usdlook_project::{Editor, Error, Project};
use usdlook_stage::Stage;

use crate::used_files::UsedFiles;

pub struct WatchedScene {
    pub(crate) editor: Editor,
    pub(crate) files: Arc<UsedFiles>,
}

impl WatchedScene {
    pub fn open(scene: &Path, settings: &Settings) -> Result<Self, Error> {
        let files = Arc::new(UsedFiles::default());
        let config = settings.config_for(&*files, scene)?;
        Ok(Self { editor: Project::over(config, files.clone()).edit(scene)?, files })
    }

    pub fn stage(&self) -> &Stage {
        self.editor.session.scene().stage()
    }
}
