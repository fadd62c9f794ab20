"""Takes the player into a place: at first, through a portal, at the rules' summons, or at a new revision.

entrance, travel, revisions        the ways in
opening, gpu_waiter                the steps that make a place ready
window, preloader, portal_choice   which places are loaded before they are needed
"""
