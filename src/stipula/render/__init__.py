"""Reports, changelogs and the site, as people read them."""
