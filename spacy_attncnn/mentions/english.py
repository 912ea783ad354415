"""The English words that the search for mentions treats apart. All are in lower case."""

PRONOUNS = """
    i me my myself we us our he him his himself she her herself it its itself they them their
    who whom which that
""".split()
UNTAGGED_PRONOUNS = ["where", "whose"]
"""They stand for a name too, but taggers do not call them pronouns."""

ARTICLES = ["the"]
ORGANIZATIONS = """
    company firm corporation business group conglomerate startup bank lender insurer retailer
    airline carrier carmaker automaker manufacturer publisher studio broadcaster newspaper
    organization organisation agency charity foundation university college club team party band
""".split()
"""After an article they stand for a name as a pronoun does: "the company"."""

TITLES = """
    mr mr. mrs mrs. ms ms. miss dr dr. prof prof. professor sir dame lord lady rev rev. reverend
    king queen prince princess emperor empress pope bishop archbishop
    president vice prime minister premier chancellor governor gov gov. mayor senator sen sen.
    representative rep rep. congressman congresswoman mp ambassador secretary commissioner
    speaker leader judge justice attorney prosecutor sheriff councillor
    gen gen. lt lt. col col. colonel sgt sgt. sergeant capt capt. captain admiral commander
    ceo cfo coo cto cio cmo vp svp evp chief executive officer chairman chairwoman chairperson
    chair director manager managing deputy senior acting interim former assistant associate
    founder cofounder co-founder owner spokesman spokeswoman spokesperson editor analyst coach
""".split()
"""They are capitalised beside a name, but are no part of it."""

JOINERS = "& - de del der di da du van von bin al el la le".split()
"""They belong to a name when they stand between two of its words."""
