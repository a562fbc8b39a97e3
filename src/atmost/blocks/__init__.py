"""What a result says, as blocks that text, HTML and Markdown all draw. Nothing here knows any result.

kinds                  the kinds of block, and the `Summary` that holds a result's blocks
shown                  the base of every result that has a summary
text, html, markdown   the three drawers. All escaping happens there
page                   how the last two arrange a summary
ruler                  an axis with round ticks, for figures
"""
