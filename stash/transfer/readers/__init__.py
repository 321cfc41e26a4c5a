"""Files that people have, read as episodes. Nothing here touches the database."""
