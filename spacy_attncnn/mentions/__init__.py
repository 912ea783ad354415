"""The arguments that an NER does not give: pronouns, and the names that it missed."""
