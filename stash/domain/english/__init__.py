"""Reading English by rule: text into statements, and what one statement means for another."""
