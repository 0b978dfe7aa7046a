locked: [waivers.allow_author]
