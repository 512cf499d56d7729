import sys

from keras_covid.cli import main

sys.exit(main())
