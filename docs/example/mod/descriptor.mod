name = "The Fenland Republic"
version = "1.0"
supported_version = "1.17.*"
