"""A static site that documents contracts. It needs no server and no network."""

from stipula.render.site.pages import site_files

__all__ = ["site_files"]
