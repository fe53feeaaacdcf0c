from .page.document import report as report
from .page.document import report_html as report_html
