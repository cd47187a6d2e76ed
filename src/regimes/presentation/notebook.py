"""How fitted models show themselves in a notebook: plain HTML with no script, which needs no data."""

from regimes.presentation import pages
from regimes.presentation.drift_summary import alarm_lines, drift_headline
from regimes.presentation.figures.gallery import largest
from regimes.presentation.pages.content import regime_cards, source_cards
from regimes.presentation.summary import headline
from regimes.results.drift import Drift
from regimes.results.finding import Finding

_MOST_REGIMES = 20


def finding_html(finding: Finding, estimator: str = "") -> str:
    shown = {regime.id for regime in largest(finding.regimes, _MOST_REGIMES)}
    notes = list(finding.notes)
    if len(shown) < len(finding.regimes):
        notes.insert(0, f"These are the {len(shown)} largest; .regimes_ has all.")
    cards = [card for card in regime_cards(finding) if card.id in shown]
    return str(pages.render("notebook.html", estimator=estimator, headline=headline(finding), cards=cards, notes=notes))


def drift_html(drift: Drift, estimator: str = "") -> str:
    notes = [*(alarm_lines(drift) if drift.watched else ()), *drift.notes]
    content = {"headline": drift_headline(drift), "cards": source_cards(drift), "notes": notes}
    return str(pages.render("notebook.html", estimator=estimator, **content))
