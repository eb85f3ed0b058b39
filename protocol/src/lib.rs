//! How clients reach the daemon. Nothing here knows about the game.
