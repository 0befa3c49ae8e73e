@publish import usdlook::instance::instances as mesh;
